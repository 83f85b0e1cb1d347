"""Every form of vectors gives the same rows as a plain mapping."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skprior._base.pretrained import look_up

# The first two are also the names of attributes that tell models apart.
WORDS = ["wv", "encode", "sun", "rain"]
MATRIX = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
TABLE = dict(zip(WORDS, MATRIX, strict=True))
COLUMNS = {f"V{i}": column for i, column in enumerate(MATRIX.T)}
LISTS = {"id": range(4), "word": WORDS, "vector": MATRIX.tolist()}
SPARK = [{"type": 1, "size": None, "values": row} for row in MATRIX.tolist()]


def vector(word):
    return TABLE.get(word, np.zeros(3))


def encode(words):
    return np.array(list(map(vector, words)))


class Network(SimpleNamespace):
    def __call__(self, tensors):
        raise AssertionError("called")


FORMS = {
    "index": lambda: pd.DataFrame(MATRIX, WORDS, ["same"] * 3),
    "words first": lambda: pl.DataFrame({"word": WORDS, **COLUMNS}),
    "words last": lambda: pd.DataFrame({**COLUMNS, "word": WORDS}),
    "a missing word": lambda: pd.DataFrame(np.vstack([[1, 1, 1], MATRIX])).assign(
        word=[None, *WORDS]
    ),
    "a column a word": lambda: pd.DataFrame(TABLE),
    "series": lambda: pd.Series(TABLE),
    "pandas lists": lambda: pd.DataFrame(LISTS),
    "indexed lists": lambda: pd.DataFrame(LISTS).set_index("word"),
    "polars lists": lambda: pl.DataFrame(LISTS).lazy(),
    "polars arrays": lambda: pl.DataFrame({"word": WORDS, "vector": MATRIX}),
    "arrow lists": lambda: pa.table(LISTS),
    "spark in pandas": lambda: pd.DataFrame({"word": WORDS, "vector": SPARK}),
    "spark in polars": lambda: pl.DataFrame({"word": WORDS, "vector": SPARK}),
    "encoder": lambda: Network(encode=encode),
    "fasttext": lambda: SimpleNamespace(get_word_vector=vector),
    "spacy": lambda: Network(vocab=SimpleNamespace(get_vector=vector)),
    "sparse": lambda: lambda words: sparse.coo_array(encode(words)),
    "generator": lambda: lambda words: (TABLE.get(word) for word in words),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_known_words_their_vectors(form):
    found = look_up(form(), ["snow", "rain", "wv", "encode"], True)
    assert found.rows.tolist() == [1, 2, 3]
    assert_array_equal(found.vectors, MATRIX[[3, 0, 1]], strict=True)


def test_gensims_models_are_read_and_fasttext_fills_in_from_subwords():
    models = pytest.importorskip("gensim.models")
    options = {"vector_size": 4, "min_count": 1, "epochs": 1, "workers": 1}
    plain = models.Word2Vec([["Sun", "rain"]], **options)
    found = look_up(plain, ["rainy", "sun", "rain"], True)
    assert_array_equal(found.vectors, plain.wv[["Sun", "rain"]])
    subwords = models.FastText([["Sun", "rain"]], bucket=50, **options)
    found = look_up(subwords, ["rainy", "sun", "rain"], True)
    assert_array_equal(found.vectors, subwords.wv[["rainy", "Sun", "rain"]])


@pytest.mark.parametrize("order", [["n", "word"], ["word", "n"]])
def test_a_column_of_counts_is_left_out(order):
    frame = pd.DataFrame({"word": WORDS, "n": [90, 40, 8, 5], **COLUMNS})
    with pytest.warns(UserWarning, match="Left out .* counts: 'n'"):
        found = look_up(frame[[*order, *COLUMNS]], WORDS, True)
    assert_array_equal(found.vectors, frame[list(COLUMNS)].astype(np.float32))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"sun": map(float, "12")}, r"iterator.*list\("),
        (pd.DataFrame(LISTS).astype(str).iloc[:, 1:], "among 'word', 'vector'"),
        (pd.DataFrame(LISTS).assign(other=LISTS["vector"]), "'vector', 'other'"),
        (3, "encode method"),
    ],
)
def test_other_forms_are_refused_by_cause(source, message):
    with pytest.raises(TypeError, match=message):
        look_up(source, WORDS, True)
