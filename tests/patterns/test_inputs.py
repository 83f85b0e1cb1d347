"""Matrices, vocabularies, pipelines and bad parameters."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

from skprior import Corpus, TPDMiner
from skprior._corpus.access import tokens_of
from skprior._patterns.access import patterns_of
from skprior._text.encoded import EncodedCorpus

TEXTS = 20 * ["red wine", "white wine", "the white house", "the red car"]


def with_stored_zeros(presence):
    matrix = sparse.csr_matrix(np.ones(presence.shape))
    matrix.data[:] = presence.ravel()
    return matrix


MATRICES = {
    "bool": np.asarray,
    "weights": lambda X: 0.3 * X,
    "half": lambda X: X.astype(np.float16),
    "csr": sparse.csr_matrix,
    "csc": lambda X: sparse.csc_array(X.astype(np.int8)),
    "coo": lambda X: sparse.coo_matrix(X.astype(np.uint64)),
    "stored zeros": with_stored_zeros,
    "pandas": pd.DataFrame,
    "mixed columns": lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "boolean"}),
}


@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_equals_its_token_lists(table, form):
    X, expected = MATRICES[form](table.presence), table.mine()
    n_stored = getattr(X, "nnz", None)
    miner = TPDMiner(vocabulary=table.words)
    marks = miner.fit_transform(X)
    assert miner.patterns_ == expected.patterns_ != []
    assert miner.vocabulary_ == expected.vocabulary_
    for other in (miner.transform(X), miner.transform(table.documents)):
        assert (marks != other).nnz == 0
    assert (marks != expected.transform(X, vocabulary=table.words)).nnz == 0
    assert getattr(X, "nnz", None) == n_stored


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_of_numbers_names_its_words(table, library):
    frame = library.DataFrame(dict(zip(table.words, table.presence.T, strict=True)))
    miner = TPDMiner().fit(frame)
    assert miner.patterns_ == table.mine().patterns_
    assert (
        miner.transform(frame[table.words[::-1]]) != miner.transform(frame)
    ).nnz == 0


def test_an_arrow_table_of_numbers_names_its_words(table):
    columns = dict(zip(table.words, table.presence.T.astype(int), strict=True))
    arrow = pytest.importorskip("pyarrow").table(columns)
    assert TPDMiner().fit(arrow).patterns_ == table.mine().patterns_


def test_vocabulary_in_fit_and_counts_of_a_matrix():
    texts = [*TEXTS, "rare rare rare rare rare", "rarer"]
    counter = CountVectorizer()
    X, expected = counter.fit_transform(texts), TPDMiner().fit(texts)
    for vocabulary in (counter.vocabulary_, counter.get_feature_names_out()):
        miner = TPDMiner().fit(X, vocabulary=vocabulary)
        assert miner.vocabulary_ == expected.vocabulary_
        assert (miner.transform(X) != expected.transform(texts)).nnz == 0


def test_a_pipeline_names_the_columns_of_a_matrix():
    pipeline = make_pipeline(CountVectorizer(), TPDMiner()).fit(TEXTS)
    expected = TPDMiner().fit(TEXTS).get_feature_names_out()
    assert sorted(pipeline.get_feature_names_out()) == sorted(expected)


@pytest.mark.parametrize(
    ("X", "vocabulary", "message"),
    [
        (np.ones((9, 2)), ["a"], "2 features"),
        (np.ones((9, 2)), "ab", "vocabulary must"),
        (np.ones((9, 2)), {"a", "b"}, "vocabulary must"),
        (np.ones((9, 2)), {"a": 0, "b": 2}, "vocabulary must"),
        (np.ones((9, 2)), ["a", 1], "vocabulary must"),
        (np.array([[1, 1], [1, np.nan]]), None, "Row 1"),
        (sparse.csr_matrix([[0, 0], [0, 0], [-1, 1]]), None, "Row 2"),
        (
            pd.DataFrame({"a": [True, pd.NA], "b": [1, 1]}).convert_dtypes(),
            None,
            "Row 1",
        ),
        (np.ones((0, 2)), None, "no documents"),
        (np.zeros((9, 2)), None, "min_count"),
    ],
)
def test_bad_matrices(X, vocabulary, message):
    with pytest.raises((ValueError, TypeError), match=message):
        TPDMiner(vocabulary=vocabulary).fit(X)


def test_transform_refuses_a_matrix_that_it_cannot_read():
    with pytest.raises(ValueError, match="vocabulary"):
        TPDMiner().fit(TEXTS).transform(np.ones((2, 6)))
    with pytest.raises(ValueError, match="3 features"):
        TPDMiner().fit(np.ones((9, 2))).transform(np.ones((2, 3)))
    with pytest.raises(NotFittedError):
        TPDMiner().transform(TEXTS)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"max_df": 0.25}, ["car", "house"]),
        ({"max_df": 39, "max_features": 1}, ["car"]),
        ({"max_features": 2}, ["red", "the"]),
        ({"min_count": 21, "stop_words": ["The"]}, ["red", "white", "wine"]),
        ({"vocabulary": ["Car", "red", "bus"]}, ["red", "car"]),
    ],
)
def test_the_vocabulary_is_narrowed_alike_on_a_hosts_tokens(parameters, words):
    host = {w: i for i, w in enumerate(["wine", "car", "the", "white", "house", "red"])}
    encoded = EncodedCorpus(tokens_of(Corpus.from_texts(TEXTS)), host)
    miner, nested = TPDMiner(**parameters).fit(TEXTS), TPDMiner(**parameters)
    nested._fit_encoded(encoded)
    assert list(miner.vocabulary_) == list(nested.vocabulary_) == words
    assert miner.patterns_ == nested.patterns_


def test_token_pattern_decides_the_words():
    texts = 10 * ["#metoo and c++", "plain words"]
    pattern = r"[#\w+]+"
    miner = TPDMiner((2, 2), token_pattern=pattern, stop_words=["and"]).fit(texts)
    assert sorted(miner.patterns_) == [("#metoo", "c++"), ("plain", "words")]
    # A miner that is fitted on a corpus reads later text as that corpus was read.
    corpus = Corpus.from_texts(texts, token_pattern=pattern)
    for model in (miner, TPDMiner((2, 2), stop_words=["and"]).fit(corpus)):
        assert model.transform(["C++, #MeToo", "c metoo"]).getnnz(1).tolist() == [1, 0]


def test_a_stop_word_of_several_tokens_goes_only_where_it_is_whole():
    texts = 10 * ["royal mail", "junk e-mail filter", "rain", "sun"]
    miner = TPDMiner((2, 2), stop_words=["e-mail"]).fit(texts)
    assert sorted(miner.patterns_) == [("filter", "junk"), ("mail", "royal")]
    assert miner.transform(["royal e-mail", "mail royal"]).getnnz(1).tolist() == [0, 1]
    row = miner.transform(np.ones((1, 3)), vocabulary=["royal", "e", "mail"])
    assert row.nnz == 1


def test_pattern_ids_follow_the_patterns(table, tiny_tasks):
    miner = table.mine(order_range=(2, 4), method="apriori")
    vocabulary = {word: row for row, word in enumerate(table.words)}
    ids, offsets = patterns_of(miner).list_members(vocabulary)
    assert (ids.dtype, offsets.dtype) == (np.int32, np.int64)
    rows = np.split(ids, offsets[1:-1])
    assert miner.patterns_ == [tuple(table.words[i] for i in sorted(r)) for r in rows]


@pytest.mark.parametrize("texts", [9 * ["one"], 9 * ["a b"], ["a a a a a"]])
@pytest.mark.parametrize("method", ["tpd", "apriori"])
def test_no_pattern_is_no_error(texts, method):
    miner = TPDMiner((3, 4), method=method, correction="fdr").fit(texts)
    assert miner.patterns_ == []
    assert miner.theta_.shape == miner.get_feature_names_out().shape == (0,)
    assert miner.transform(["a b", ""]).shape == (2, 0)
    miner._check_state()


def test_in_a_union_and_a_search():
    labels = ["wine" in text for text in TEXTS]
    union = make_union(TfidfVectorizer(), TPDMiner())
    search = GridSearchCV(
        make_pipeline(union, LogisticRegression()),
        {"featureunion__tpdminer__theta0": [1, 50]},
        cv=2,
        error_score="raise",
    ).fit(TEXTS, labels)
    assert search.best_score_ == 1
    marks = union.fit_transform(TEXTS)
    assert sparse.issparse(marks)
    assert marks.shape == (80, 10)
    assert union.get_feature_names_out()[-1] == "tpdminer__house white"


def test_feature_names_stay_distinct():
    documents = 9 * [["a b", "c"], ["a", "b c"]]
    names = TPDMiner().fit(documents).get_feature_names_out()
    assert sorted(names) == ['"a b" c', 'a "b c"']


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "order_range": [
            3,
            (0, 2),
            (3, 2),
            (2, 11),
            (2, 3, 4),
            (2.0, 3),
            (2, [3]),
            "23",
        ],
        "method": ["eclat", None],
        "theta0": [-1, np.nan, "1"],
        "alpha": [0, 1.5],
        "min_support": [0, 0.0, 5.0, True, None, "all"],
        "min_count": [0, "all"],
        "max_df": [0, 1.5, 0.01],
        "pair_sign": ["negative"],
        "test": ["chi2"],
        "correction": ["bonferroni", True],
        "max_patterns": [0, 1.5],
        "max_pairs": [0, "all"],
        "max_candidates": [0, "auto"],
        "skip_boilerplate": ["yes", 1, None],
    }.items(),
)
def test_a_bad_parameter_is_named(name, values):
    for value in values:
        with pytest.raises((ValueError, TypeError), match=name):
            TPDMiner(**{name: value}).fit(TEXTS)


@pytest.mark.parametrize("name", ["min_support", "theta0", "min_count", "max_df"])
def test_huge_parameters_overflow_nothing(name):
    miner = TPDMiner(**{name: 10**30}, max_patterns=10**30, max_pairs=10**30)
    if name == "min_count":
        with pytest.raises(ValueError, match=name):
            miner.fit(TEXTS)
    else:
        assert len(miner.fit(TEXTS).patterns_) == (4 if name == "max_df" else 0)
