import gzip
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


@pytest.mark.parametrize("form", [{"binary": True}, {}, {"write_header": False}])
def test_gensims_files_are_read_across_blocks(tmp_path, form):
    written = pytest.importorskip("gensim").models.KeyedVectors(40)
    values = np.random.default_rng(0).normal(size=(1500, 40)).astype(np.float32)
    written.add_vectors([f"wörd{n}" for n in range(1500)], values)
    written.save_word2vec_format(str(path := tmp_path / "vectors"), **form)
    vectors = read_word2vec(path)
    assert list(vectors) == written.index_to_key
    assert_array_equal(list(vectors.values()), values)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ValueError, match=r"cut short|line 150\d"):
        read_word2vec(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["", "4 2\r\n"])
def test_text_files_as_tools_write_them(tmp_path, header, encoding):
    text = header + "Paris 1 2 \r\n. . . 3 4\r\n\r\nsun\t5e0\t6\r\nsun 7 8\r\n"
    (path := tmp_path / "a.vec").write_bytes(gzip.compress(text.encode(encoding)))
    vectors = {word: list(vector) for word, vector in read_word2vec(path).items()}
    assert vectors == {"Paris": [1, 2], ". . .": [3, 4], "sun": [5, 6]}
    assert list(read_word2vec(path, iter(["paris", "moon"]))) == ["Paris"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "0 vectors"),
        (b"3 2\na 1 2\nb 3 4\n", "2 vectors, and should hold 3"),
        (b"a 1 2\nb 3\n", "line 2"),
        (b"a 1 2\nb 0.3 4 5\n", "line 2"),
        (b"a 1 2\nb x 4\n", "row of 'b'"),
        (b"PK\x03\x04..", "zip archive"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText"),
    ],
)
def test_a_faulty_vector_file_is_refused_by_cause(tmp_path, content, message):
    (path := tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_word2vec(path)
