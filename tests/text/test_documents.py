from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from skprior._text.documents import find_documents, find_labelled_documents

TEXTS = ["one text", "another"]
every_frame = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])


@pytest.mark.parametrize(
    "container",
    [list, tuple, iter, np.array, pd.Series, pl.Series, lambda x: np.array(x)[:, None]],
)
def test_containers_give_their_rows(container):
    assert list(find_documents(container(TEXTS))) == TEXTS


@every_frame
@pytest.mark.parametrize("documents", [TEXTS, [[], ["a", "b"]], [None, "late"]])
def test_a_frame_gives_its_only_column_of_text(frame, documents):
    X = frame({"id": [1, 2], "body": documents, "vector": [[0.5], [1.5]]})
    assert list(find_documents(X))[1] == documents[1]


@every_frame
def test_a_frame_with_several_texts_needs_a_name(frame):
    X = frame({"title": ["a", "b"], "body": TEXTS})
    assert list(find_documents(X, "body")) == TEXTS
    for name in [None, "text"]:
        with pytest.raises(ValueError, match=r"\['title', 'body'\]"):
            find_documents(X, name)


@pytest.mark.parametrize(
    "X",
    ["a", b"a", Path("a"), None, 3, {"a"}, {"a": 1}, np.array("a"), sparse.eye(2)],
    ids=lambda X: type(X).__name__,
)
def test_what_is_no_sequence_of_documents_is_refused(X):
    with pytest.raises((TypeError, ValueError), match="list, array, Series"):
        find_documents(X)


@every_frame
def test_times_come_from_a_column_that_is_not_taken_for_text(frame):
    X = frame({"time": ["2001-01", "2002-01"], "body": TEXTS})
    documents, times = find_labelled_documents(X, None, "time", "time")
    assert (list(documents), list(times)) == (TEXTS, ["2001-01", "2002-01"])
    with pytest.raises(ValueError, match="time_column='year'"):
        find_labelled_documents(X, None, "year", "time")


def test_times_come_from_pairs_that_are_read_once():
    documents, times = find_labelled_documents(
        zip(TEXTS, [1, 2], strict=True), None, "t", "time"
    )
    assert (list(documents), times) == (TEXTS, [1, 2])
    with pytest.raises(ValueError, match="Row 1 has no time"):
        list(find_labelled_documents([("a", 1), "ab"], None, "t", "time")[0])
