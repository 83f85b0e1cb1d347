from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from skprior._text.documents import find_documents, find_labelled_documents
from skprior._text.frames import list_column

TEXTS = ["one text", "another"]
every_frame = pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.RecordBatch.from_pydict],
)


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        np.array,
        pd.Series,
        pl.Series,
        pa.array,
        lambda x: np.array(x)[:, None],
    ],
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
    assert (list(documents), list_column(times, "times", "time")) == (
        TEXTS,
        ["2001-01", "2002-01"],
    )
    with pytest.raises(ValueError, match="time_column='year'"):
        find_labelled_documents(X, None, "year", "time")


def test_times_come_from_pairs_that_are_read_once():
    documents, times = find_labelled_documents(
        zip(TEXTS, [1, 2], strict=True), None, "t", "time"
    )
    assert (list(documents), times) == (TEXTS, [1, 2])
    with pytest.raises(ValueError, match="Row 1 has no time"):
        list(find_labelled_documents([("a", 1), "ab"], None, "t", "time")[0])


def test_repeated_names_matter_only_in_the_column_that_is_read():
    X = pd.DataFrame([[1, 2, text] for text in TEXTS], columns=["n", "n", "body"])
    assert list(find_documents(X, "body")) == TEXTS
    with pytest.raises(ValueError, match="text_column='n' must name one"):
        find_documents(X, "n")


def test_a_frame_that_became_an_array_is_not_read_as_token_lists():
    texts = ["one text", "another text"]
    frame = pd.DataFrame({"year": [2001, 2002], "body": texts})
    for X in [frame.to_numpy(), frame.to_records(index=False)]:
        assert list(find_documents(X)) == list(find_documents(X, "body")) == texts
    documents, times = find_labelled_documents(frame.to_numpy(), None, 0, "time")
    assert (list(documents), list(times)) == (texts, [2001, 2002])
    with pytest.raises(ValueError, match="Swap the columns"):
        find_labelled_documents(frame.to_numpy(), None, "year", "time")

    titled = frame.assign(title="memo").to_numpy()
    assert list(find_documents(titled, 1)) == texts
    with pytest.raises(ValueError, match="time_column as a position"):
        find_labelled_documents(titled, 1, "year", "time")
    for name in [None, "body"]:
        with pytest.raises(ValueError, match="text_column as a position"):
            find_documents(titled, name)
    tokens = [["a", "b"], ["new york", "c"]]
    assert [list(row) for row in find_documents(np.array(tokens))] == tokens
