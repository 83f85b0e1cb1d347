"""``memory`` saves the work of the views, and changes no result."""

import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import skprior
from skprior import (
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from tests.estimators import ANCHORS, two_topics

TEXTS = two_topics(60)[0]
OTHER = {"weather": {"positive": ["sun"], "negative": ["rain"]}}


def make(memory, kind=PriorBernoulliEmbedding, **params):
    small = {"anchors": ANCHORS, "max_iter": 2, "subsample": None, "random_state": 0}
    return kind(4, memory=memory, **small | params)


def entries(folder):
    return list(folder.rglob("output.pkl"))


def assert_as_without_memory(model, X=TEXTS):
    plain = clone(model).set_params(memory=None).fit(X)
    assert_array_equal(model.fit(X).word_vectors_, plain.word_vectors_)


@pytest.mark.parametrize(
    "kind", [PriorBernoulliEmbedding, DynamicPriorEmbedding, CategoricalPriorEmbedding]
)
def test_fits_that_differ_in_anchors_or_prior_share_one_entry(kind, tmp_path):
    X = Corpus.from_texts(TEXTS, [1, 2, 3] * 20, categories=["b", "a"] * 30)
    make(tmp_path, kind).fit(X)
    [entry] = entries(tmp_path)
    written = entry.stat().st_mtime_ns
    for params in (
        {"anchors": OTHER, "pooling": "adapted"},
        {"prior": "truncated", "gamma": 0.1, "omega": 0.5, "psi": 1.0},
    ):
        assert_as_without_memory(make(tmp_path, kind, **params), X)
    assert [each.stat().st_mtime_ns for each in entries(tmp_path)] == [written]


def test_no_change_of_a_setting_or_of_the_text_gets_stale_views(tmp_path):
    model = make(tmp_path).fit(TEXTS)
    for params in (
        {"window": 2},
        {"sigma": 0.1},
        {"n_views": 2},
        {"max_iter": 3},
        {"learning_rate": 0.1},
        {"random_state": 1},
        {"early_stopping": True},
        {"max_features": 10},
        {"anchors": {"m": {"positive": ["good", "the sun"], "negative": ["bad"]}}},
        {"n_negative": 3, "subsample": 0.01, "frequency_offset": False},
        {"n_jobs": 2},
        {"n_jobs": 2, "reproducible": True},
    ):
        assert_as_without_memory(clone(model).set_params(min_count=1, **params))
    swapped = [" ".join(TEXTS[0].split()[::-1]), *TEXTS[1:]]
    joined = [f"{TEXTS[0]} {TEXTS[1]}", *TEXTS[2:]]
    respelled = [text.replace("kind", "kindly") for text in TEXTS]
    for X in swapped, joined, respelled:
        n_before = len(entries(tmp_path))
        assert_as_without_memory(model, X)
        assert len(entries(tmp_path)) == n_before + 1


def test_another_version_of_the_package_fits_its_own_views(tmp_path, monkeypatch):
    make(tmp_path).fit(TEXTS)
    monkeypatch.setattr(skprior, "__version__", "99.0.0")
    make(tmp_path).fit(TEXTS)
    assert len(entries(tmp_path)) == 2


def test_a_search_without_a_seed_shares_views_across_processes(tmp_path):
    grid = {"prior": ["weak", "strict"], "gamma": [0.1, 1.0]}
    model = make(str(tmp_path), random_state=None)
    search = GridSearchCV(model, grid, cv=2, n_jobs=2, error_score="raise").fit(TEXTS)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert len(entries(tmp_path)) == 3


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_half_written_entry_is_fitted_again(share, tmp_path):
    model = make(tmp_path).fit(TEXTS)
    [entry] = entries(tmp_path)
    whole = entry.read_bytes()
    entry.write_bytes(whole[: int(share * len(whole))])
    assert_as_without_memory(model)
    assert entry.read_bytes() == whole


def test_the_folder_holds_no_word_of_the_text(tmp_path):
    make(tmp_path).fit([f"{text} confidential" for text in TEXTS])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert not any(b"confidential" in path.read_bytes() for path in files)


@pytest.mark.parametrize("options", [{}, {"mmap_mode": "r"}, {"compress": 1}], ids=str)
def test_a_joblib_memory_is_cloned_pickled_and_saved(options, tmp_path):
    model = make(joblib.Memory(tmp_path, verbose=0, **options), pooling="adapted")
    assert_as_without_memory(model)
    skprior.save(model, tmp_path / "model")
    loaded = skprior.load(tmp_path / "model")
    assert loaded.memory == str(tmp_path)
    for other in clone(model), pickle.loads(pickle.dumps(model)):
        assert_array_equal(other.fit(TEXTS).transform(TEXTS), loaded.transform(TEXTS))
    assert len(entries(tmp_path)) == 1


def test_memory_must_be_a_folder_or_a_cache():
    with pytest.raises(ValueError, match="'memory' should be None, a string"):
        make(True).fit(TEXTS)
