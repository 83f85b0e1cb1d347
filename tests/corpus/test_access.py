import pandas as pd
import pytest

from skprior import Corpus
from skprior._corpus.access import join_corpora, tokens_of
from skprior._text.encoded import EncodedCorpus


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


def test_incidence_marks_each_known_word_of_a_document_once():
    texts = [[], ["b", "x", "a", "b"], ["x"], ["c"] * 300]
    text = EncodedCorpus(tokens_of(Corpus.from_texts(texts)), {"a": 0, "b": 1, "c": 2})
    held = text.incidence()
    assert held.toarray().tolist() == [[w in words for w in "abc"] for words in texts]
    assert held.nnz == 3
