import pandas as pd
import pytest

from skprior import Corpus
from skprior._corpus.access import join_corpora


def test_joined_corpora_keep_what_both_have():
    first = Corpus.from_texts(["a b", "c", "x"], [1, 2, 9], categories=["p", "r", "z"])
    second = Corpus.from_texts(["c d", ""], [2.5, 0], categories=["q", "p"])
    both = join_corpora(first[:2], second)
    assert list(both) == [["a", "b"], ["c"], ["c", "d"], []]
    assert both.times.tolist() == [1, 2, 2.5, 0]
    assert both.categories.tolist() == ["p", "r", "q", "p"]
    plain = join_corpora(first, Corpus.from_texts(["e"]))
    assert (plain.times, plain.categories) == (None, None)


def test_joined_times_are_of_one_kind():
    def eras(*values, order):
        times = pd.Categorical(values, order, ordered=True)
        return Corpus.from_texts(["a"] * len(values), times)

    both = join_corpora(
        eras("late", order=["soon", "late"]), eras("soon", order=["soon"])
    )
    assert both.times.tolist() == ["late", "soon"]
    years, days = (Corpus.from_texts(["a"], [time]) for time in (2001, "2001-02-03"))
    with pytest.raises(ValueError, match="numbers throughout"):
        join_corpora(years, days)
