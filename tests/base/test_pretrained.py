"""What a model file keeps of ``pretrained``, and of anchors that are a Series."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

import skprior
from skprior import BootstrapEmbedding, GlobalPVDBOW, PriorBernoulliEmbedding
from skprior.io import read_word2vec
from tests.estimators import ANCHORS, HAPPY, SAD
from tests.storage.models import TEXTS, answers

SMALL = {"n_components": 4, "max_iter": 2, "subsample": None, "random_state": 0}
KNOWN = HAPPY + SAD[:-1]
WORDS = [word.title() for word in KNOWN] + [f"unused{n}" for n in range(5000)]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 20))


def keyed_vectors():
    vectors = pytest.importorskip("gensim.models").KeyedVectors(20)
    vectors.add_vectors(WORDS, VECTORS)
    return vectors


def frozen():
    model = PriorBernoulliEmbedding(20, min_count=1, max_iter=1, random_state=0)
    return FrozenEstimator(model.fit([WORDS]))


def encode(words):
    return np.array([[len(word), ord(word[0]), ord(word[-1])] for word in words])


TABLES = {
    "dict": lambda: dict(zip(WORDS, VECTORS, strict=True)),
    "pandas": lambda: pd.DataFrame(VECTORS, index=WORDS),
    "polars": lambda: pl.DataFrame({"word": WORDS}).hstack(pl.DataFrame(VECTORS)),
    "gensim": keyed_vectors,
    "frozen": frozen,
}


def words(source):
    return PriorBernoulliEmbedding(
        **SMALL, anchors=ANCHORS, n_views=2, pretrained=source
    )


MAKERS = {
    "words": words,
    "documents": lambda source: GlobalPVDBOW(**SMALL, pretrained=source),
    "bootstrap": lambda source: BootstrapEmbedding(words(source), 2),
}
every_estimator = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
every_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skprior"


def reloaded(estimator, path):
    skprior.save(estimator, path)
    return skprior.load(path)


@every_estimator
@every_table
def test_a_fitted_model_keeps_the_words_that_it_looked_up(make, table, path):
    model = make(source := table()).fit(TEXTS)
    loaded = reloaded(model, path)
    assert getattr(model, "estimator", model).pretrained is source
    assert set(getattr(loaded, "estimator", loaded).pretrained) == set(KNOWN)
    assert path.stat().st_size < VECTORS.nbytes / 10
    assert_equal(answers(loaded), answers(model))
    assert_equal(answers(clone(loaded).fit(TEXTS)), answers(model))


@every_table
def test_an_unfitted_model_keeps_the_whole_table(table, path):
    model = words(table())
    loaded, texts = reloaded(model, path), [f"{text} unused7" for text in TEXTS]
    assert_equal(answers(loaded.fit(texts)), answers(model.fit(texts)))
    assert "unused7" in reloaded(loaded, path).pretrained


@every_estimator
def test_a_function_is_left_out_and_the_next_fit_says_so(make, path):
    model = make(encode).fit(TEXTS)
    loaded = reloaded(reloaded(model, path), path)
    assert_equal(answers(loaded), answers(model))
    with pytest.raises(ValueError, match=r"was a function.*set_params"):
        loaded.fit(TEXTS)
    getattr(loaded, "estimator", loaded).set_params(pretrained=encode)
    assert_equal(answers(loaded.fit(TEXTS)), answers(model))


def test_a_table_that_was_set_after_the_fit_is_not_lost(path):
    model = words(None).fit(TEXTS).set_params(pretrained={"other": [1.0, 2.0]})
    assert reloaded(model, path).pretrained == {"other": [1.0, 2.0]}


def test_grades_in_a_series_keep_their_words(path):
    grades = {"good": 1.0, "joy": 0.5, "bad": -0.75}
    series = pd.Series([1.0, 0.25, -0.75, 0.75], ["good", "joy", "bad", "joy"])
    anchors = {"mood": {"scores": series}}
    model = PriorBernoulliEmbedding(**SMALL, anchors=anchors).fit(TEXTS)
    loaded = reloaded(model, path)
    assert loaded.anchors == {"mood": {"scores": grades}}
    assert_array_equal(loaded.fit(TEXTS).word_vectors_, model.word_vectors_)


def test_vectors_that_were_read_or_loaded_print_as_a_summary(path, tmp_path):
    file = tmp_path / "glove.txt"
    file.write_text("".join(f"w{n} {n} 1\n" for n in range(30)))
    model = words(read_word2vec(file))
    assert type(pickle.loads(pickle.dumps(model)).pretrained) is dict
    for copy in model, clone(model), reloaded(model, path):
        assert "<vectors of 30 words>" in repr(copy)
        assert_equal(copy.pretrained, {f"w{n}": [n, 1] for n in range(30)})


class Connected:
    """An encoder that, like a connection or a network on a GPU, must not be copied."""

    def __deepcopy__(self, memo):
        raise AssertionError("copied")

    def encode(self, words):
        return encode(words)


@every_estimator
def test_clone_shares_an_encoder_and_copies_the_other_parameters(make):
    model = make(Connected().encode)
    copy = clone(model).fit(TEXTS)
    inner, inner_copy = (getattr(each, "estimator", each) for each in (model, copy))
    assert inner_copy.pretrained is inner.pretrained
    assert_equal(answers(copy), answers(make(encode).fit(TEXTS)))
    assert not hasattr(clone(copy), "vocabulary_")
    assert clone(words(encode)).anchors is not ANCHORS
