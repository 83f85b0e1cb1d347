"""What any release has stored must open, and answer as it did then."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skprior
from tests.storage.models import RECIPES, answers

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = sorted(FIXTURES.glob("*/*.skprior"))


def unpickle(path):
    return pickle.loads(path.with_suffix(".pickle").read_bytes())


def name(path):
    return f"{path.parent.name}/{path.stem}"


def test_every_kind_of_model_has_a_fixture():
    assert {path.stem for path in MODELS} >= set(RECIPES)


@pytest.mark.parametrize("load", [skprior.load, unpickle])
@pytest.mark.parametrize("stored", MODELS, ids=name)
def test_a_stored_model_answers_as_it_did(stored, load, simd):
    found = answers(load(stored))
    with np.load(stored.with_suffix(".expected.npz")) as expected:
        for key, values in expected.items():
            if values.dtype.kind == "f":
                assert_allclose(found[key], values, rtol=1e-3, atol=1e-4, err_msg=key)
            else:
                assert_array_equal(found[key], values, err_msg=key)


@pytest.mark.parametrize("load", [skprior.Corpus.load, unpickle])
@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("*/corpus")), ids=name)
def test_a_stored_corpus_holds_what_it_did(stored, load):
    corpus = load(stored)
    words = [["a", "naïve", "film"], [], ["don't", "film", "a", "film"], ["हिन्दी"]]
    assert list(corpus) == words
    days = ["2001-04-03", "1999-12-31", "2001-04-03", "2020-02-29"]
    assert corpus.times.astype(str).tolist() == days
