"""How words find their pretrained vectors, and what is copied, printed and saved."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import skprior
from skprior import BootstrapEmbedding, GlobalPVDBOW, PriorBernoulliEmbedding
from skprior._base.pretrained import look_up, match_keys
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


def test_an_encoder_object_is_left_out_of_a_file_like_a_function(path):
    model = words(Connected()).fit(TEXTS)
    assert_equal(answers(reloaded(model, path)), answers(words(encode).fit(TEXTS)))


@pytest.mark.parametrize("table", ["pandas", "polars", "gensim"])
def test_init_still_starts_a_fit_after_loading(table, path):
    model = PriorBernoulliEmbedding(20, max_iter=1, random_state=0)
    loaded = reloaded(model.set_params(init=TABLES[table]()), path)
    assert_array_equal(loaded.fit(TEXTS).word_vectors_, model.fit(TEXTS).word_vectors_)


class Unprintable(list):
    def __repr__(self):
        raise AssertionError("formatted")


@every_estimator
def test_printing_never_formats_the_vectors(make):
    table = {word: Unprintable([1.0, len(word)]) for word in WORDS[:30]}
    model = make(table)
    for each in model, pickle.loads(pickle.dumps(model)), make_pipeline(clone(model)):
        assert "<vectors of 30 words>" in repr(each)
        assert "vectors of 30 words" in each._repr_html_()
    assert getattr(model, "estimator", model).pretrained is table
    assert getattr(model, "estimator", model).get_params()["pretrained"] == table


@pytest.mark.parametrize(
    ("word", "lowercase", "keys", "chosen"),
    [
        ("us", True, ["US", "Us", "us"], "us"),
        ("us", True, ["US", "Us"], "US"),
        ("Good", False, ["good", "Good"], "Good"),
        ("Good", False, ["good"], "good"),
        ("ice cold", True, ["ice-cold", "Ice_Cold"], "Ice_Cold"),
        ("ice cold", True, ["icecold", "ice-cold"], "ice-cold"),
        ("ice-cold", True, ["ice_cold"], "ice_cold"),
        ("new_york", True, [7, None, "New York"], "New York"),
    ],
)
def test_the_nearest_spelling_wins(word, lowercase, keys, chosen):
    assert match_keys(keys, [word], lowercase) == {0: keys.index(chosen)}


def test_one_key_serves_words_that_differ_in_case():
    assert match_keys(["x", "the"], ["The", "the", "THE"], False) == {0: 1, 1: 1, 2: 1}


@pytest.mark.parametrize("form", ["/c/en/{}", "{}_NOUN", "{}|ADJ", "##{}"])
def test_keys_with_a_prefix_or_a_tag_are_shown(form):
    table = {form.format(word): [1.0] for word in ["zzz", *KNOWN]}
    with pytest.raises(ValueError, match="prefix or a tag") as error:
        look_up(table, KNOWN, True)
    assert form.format(KNOWN[0]) in str(error.value)
    with pytest.warns(UserWarning, match="only 1 of the 15 .*prefix or a tag"):
        look_up(table | {KNOWN[1]: [2.0]}, KNOWN, True)


def test_low_coverage_is_reported_by_fit_and_not_by_save(path):
    with pytest.warns(UserWarning, match="pretrained knows only 2 of the"):
        model = MAKERS["documents"]({"good": [1.0], "bad": [-1.0]}).fit(TEXTS)
    with warnings.catch_warnings(action="error"):
        skprior.save(model, path)
        # Lacking rare words is usual.
        found = look_up(dict.fromkeys(WORDS[:600], (1.0,)), WORDS, False)
    assert found.rows.tolist() == list(range(600))


def test_vectors_too_wide_for_memory_are_refused_by_name(monkeypatch):
    allowance = "skprior._runtime.validation.memory_allowance"
    monkeypatch.setattr(allowance, lambda: (1e7, "the test allows"))
    with pytest.raises(ValueError, match=r"vectors of pretrained.*shorter"):
        look_up(dict.fromkeys(WORDS, np.ones(1000)), WORDS, False)
