"""What any release has stored must open, answer as it did, and work like new."""

import copy
import functools
import pickle
from inspect import signature

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import skprior
from tests.storage.models import CORPORA, FIXTURES, RECIPES, answers, contents, fitted
from tests.storage.raw import unpickle_as, unpickle_raw


def unpickle(path):
    return pickle.loads(path.with_suffix(".pickle").read_bytes())


def name(path):
    return f"{path.parent.name}/{path.stem}"


MODELS = sorted(FIXTURES.glob("*/*.skprior"))
FOLDERS = sorted(path.parent for path in FIXTURES.glob("*/*/corpus.json"))
every_model = pytest.mark.parametrize("stored", MODELS, ids=name)
every_form = pytest.mark.parametrize("load", [skprior.load, unpickle])


def assert_answers_as_stored(model, stored):
    found = answers(model)
    with np.load(stored.with_suffix(".expected.npz")) as expected:
        for key, values in expected.items():
            if values.dtype.kind == "f":
                assert_allclose(found[key], values, rtol=1e-3, atol=1e-4, err_msg=key)
            else:
                assert_array_equal(found[key], values, err_msg=key)


@every_form
@every_model
def test_a_stored_model_answers_as_it_did(stored, load, simd):
    assert_answers_as_stored(load(stored), stored)


@every_form
@every_model
def test_a_stored_model_prints_saves_clones_and_refits(stored, load, path):
    model, new = load(stored), fitted(stored.stem)
    optional = {*new._schema.optional, *new._schema.derived}
    assert set(vars(model)) - optional == set(vars(new)) - optional
    assert type(model).__name__ in repr(model)
    assert type(model).__name__ in model._repr_html_()
    skprior.save(model, path)
    for again in [skprior.load(path), pickle.loads(pickle.dumps(model))]:
        assert_equal(answers(again), answers(model))
    fit = RECIPES[stored.stem].fit
    assert_equal(answers(fit(clone(model))), answers(fit(model)))


def plain_parameters(model):
    """Give nested parameters too. Printed, equal sets could differ in their order."""
    return {
        name: type(value) if isinstance(value, BaseEstimator) else value
        for name, value in model.get_params().items()
    }


@every_model
def test_a_stored_model_that_was_never_fitted_opens_and_fits(stored):
    raw = unpickle_raw(stored.with_suffix(".pickle").read_bytes())
    cls, expected = getattr(skprior, type(raw).__name__), clone(unpickle(stored))
    state = {
        key: getattr(expected, key)
        if key in ("estimator", "miner", "embedding")
        else value
        for key, value in raw.state.items()
        if key in signature(cls).parameters or key.startswith("_sk")
    }
    model = cls.__new__(cls)
    model.__setstate__({**state, "note": "mine"})
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    assert set(vars(model)) == {*vars(expected), "note"}
    assert_equal(plain_parameters(model), plain_parameters(expected))
    check_is_fitted(RECIPES[stored.stem].fit(model))


@functools.cache
def subclass(name):
    base = getattr(skprior, name)
    return type(name, (base,), {"mine": lambda self: self.note_})


@every_model
def test_a_users_subclass_opens_and_keeps_its_own_attributes(stored):
    model = unpickle_as(stored.with_suffix(".pickle").read_bytes(), subclass)
    assert_answers_as_stored(model, stored)
    for each in [model, clone(model)]:  # A name that ends in _ makes no fitted model.
        each.note_ = ["mine"]
        assert copy.deepcopy(each).mine() == ["mine"]


@every_model
def test_a_users_own_attributes_are_saved(stored, path):
    for model in [skprior.load(stored), clone(skprior.load(stored))]:
        model.note_, model.source = ["mine"], "a survey"
        skprior.save(model, path)
        loaded = skprior.load(path)
        assert (loaded.note_, loaded.source) == (["mine"], "a survey")


def test_a_pickle_from_which_the_user_cut_a_large_attribute_opens():
    model = fitted("hierarchical")
    del model.document_vectors_
    assert_equal(answers(pickle.loads(pickle.dumps(model))), answers(model))


@pytest.mark.parametrize("load", [skprior.Corpus.load, unpickle])
@pytest.mark.parametrize("stored", FOLDERS, ids=name)
def test_a_stored_corpus_holds_what_it_did_and_works_like_new(stored, load, tmp_path):
    corpus, new = load(stored), CORPORA[stored.name]()
    words = [["a", "naïve", "film"], [], ["don't", "film", "a", "film"], ["हिन्दी"]]
    assert list(corpus) == words
    days = ["2001-04-03", "1999-12-31", "2001-04-03", "2020-02-29"]
    assert corpus.times.astype(str).tolist() == days
    assert repr(corpus) == repr(new)
    corpus.save(tmp_path)
    for again in [skprior.Corpus.load(tmp_path), pickle.loads(pickle.dumps(corpus))]:
        assert contents(again[::-1]) == contents(new[::-1])
    assert "film" in skprior.TPDMiner(min_count=1).fit(corpus).vocabulary_
