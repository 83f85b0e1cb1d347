import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skprior import (
    CategoricalPriorEmbedding,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
    TPDMiner,
)
from skprior.io import read_word2vec, write_word2vec
from tests.estimators import ANCHORS, CASES, two_topics

TEXTS, _ = two_topics()
WITH_VECTORS = [case for case in CASES if hasattr(case.estimator, "most_similar")]


def read_back(model, path, binary=False, **options):
    write_word2vec(model, path, binary=binary, **options)
    gensim = pytest.importorskip("gensim")
    return gensim.models.KeyedVectors.load_word2vec_format(str(path), binary=binary)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("case", WITH_VECTORS, ids=str)
def test_gensim_finds_the_same_neighbours(tmp_path, case, binary):
    model = case.make().fit(case.input(TEXTS))
    vectors = read_back(make_pipeline(model), tmp_path / "vectors", binary)
    assert vectors.index_to_key == list(model.vocabulary_)
    for word, similarity in model.most_similar("sun"):
        assert vectors.similarity("sun", word) == pytest.approx(similarity, abs=1e-5)


@pytest.mark.parametrize("binary", [False, True])
def test_odd_words_and_exact_values_read_back(tmp_path, binary):
    words = ["$x$", "=1+1", "new york", "a\tb\nc", "naïve", "東京", "%d", "1.5"]
    model = PriorBernoulliEmbedding(3, vectors="word", max_iter=1).fit([words] * 9)
    vectors = read_back(model, tmp_path / "vectors", binary)
    assert set(vectors.index_to_key) == {*words[:2], "new_york", "a_b_c", *words[4:]}
    assert_array_equal(vectors.vectors, model.word_vectors_)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_the_suffix_chooses_the_compression(tmp_path, suffix):
    model = PriorBernoulliEmbedding(3, vectors="word", max_iter=1).fit(TEXTS)
    vectors = read_back(model, tmp_path / f"vectors.bin{suffix}", binary=True)
    assert_array_equal(vectors.vectors, model.word_vectors_)


def test_a_phrase_never_overwrites_a_word(tmp_path):
    model = PriorBernoulliEmbedding(3, vectors="word", max_iter=1)
    model.fit([["new york", "new_york"]] * 9)
    with pytest.warns(UserWarning, match="new york -> new_york_"):
        vectors = read_back(model, tmp_path / "vectors")
    for word, name in [("new york", "new_york_"), ("new_york", "new_york")]:
        assert_array_equal(vectors[name], model.word_vectors_[model.vocabulary_[word]])


def test_a_slice_can_be_chosen(tmp_path):
    model = DynamicPriorEmbedding(3, anchors=ANCHORS, max_iter=2, sigma_d=1.0)
    model.fit(zip(TEXTS, np.arange(len(TEXTS)) % 2, strict=True))
    vectors = read_back(model, tmp_path / "vectors", time=1)
    assert_allclose(vectors["sun"][-1], model.trajectory(["sun"])[0, 1])


def test_a_category_can_be_chosen(tmp_path):
    model = CategoricalPriorEmbedding(3, anchors=ANCHORS, max_iter=2, random_state=0)
    model.fit((text, "ab"[row % 2]) for row, text in enumerate(TEXTS))
    written = [read_back(model, tmp_path / c, category=c)["sun"][-1] for c in "ab"]
    scores = [model.word_scores(["sun"], category=c)[0] for c in "ab"]
    assert_allclose(written, scores, rtol=1e-6)
    assert written[0] != written[1]


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "vectors"
    path.write_text("earlier")
    model = PriorBernoulliEmbedding(3, max_iter=1).fit(TEXTS)

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_word2vec(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_bad_input(tmp_path):
    with pytest.raises(NotFittedError):
        write_word2vec(PriorBernoulliEmbedding(), tmp_path / "vectors")
    with pytest.raises(TypeError, match="TPDMiner"):
        write_word2vec(TPDMiner().fit(TEXTS), tmp_path / "vectors")
    model = PriorBernoulliEmbedding(3, max_iter=1).fit(TEXTS)
    with pytest.raises(ValueError, match="time"):
        write_word2vec(model, tmp_path / "vectors", time=2000)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("binary", [False, True])
def test_what_is_written_is_read_back(tmp_path, binary, suffix):
    words = ["$x$", "=1+1", "new york", "naïve", "東京", "1.5", "7"]
    model = PriorBernoulliEmbedding(3, vectors="word", max_iter=1).fit([words] * 9)
    write_word2vec(model, path := tmp_path / f"vectors{suffix}", binary)
    assert set(read_word2vec(path)) == {word.replace(" ", "_") for word in words}
    vectors = read_word2vec(path, words)
    assert list(vectors) == list(model.vocabulary_)
    assert_array_equal(list(vectors.values()), model.word_vectors_)
