import collections
import copy
import datetime
import os
import pickle
import stat
import sys

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import skprior
from skprior import Corpus, DynamicPriorEmbedding, PriorBernoulliEmbedding, TPDMiner
from tests.storage.models import DATED, TEXTS, answers, fitted

SMALL = {"n_components": 4, "max_iter": 1, "random_state": 0}


def reloaded(estimator, path):
    skprior.save(estimator, path)
    return skprior.load(str(path))


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, BaseEstimator):
        assert set(vars(found)) == set(vars(expected))
        states = (sorted(each.__getstate__().items()) for each in (found, expected))
        assert_same(*states)
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray):
        assert_array_equal(found, expected, strict=True)
    else:
        assert_equal(found, expected)


def test_a_model_comes_back_whole(model, path):
    assert_same(reloaded(clone(model), path), clone(model))
    loaded = reloaded(model, path)
    if getattr(model, "pretrained", None):  # It is cut; see test_pretrained.py.
        model.pretrained = loaded.pretrained
    assert_same(loaded, model)
    skprior.save(loaded, path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()
    assert_equal(answers(loaded), answers(model))
    assert_equal(answers(reloaded(model, path)), answers(model))  # After queries too.


def test_numpy_opens_the_file_without_pickle(model, path):
    skprior.save(model, path)
    with np.load(path, allow_pickle=False) as archive:
        kinds = [type(archive[name]) for name in archive]
    assert kinds[0] is bytes
    assert set(kinds[1:]) == {np.ndarray}


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_pickles_work_and_name_no_private_module(model, protocol):
    data = pickle.dumps(model, protocol)
    assert b"skprior." not in data
    assert b"sklearn." not in data
    assert_equal(answers(pickle.loads(data)), answers(model))


def test_copies_are_shallow_or_deep(model):
    assert_same(copy.deepcopy(model), model)
    name = model._schema.fitted[0]
    assert getattr(copy.copy(model), name) is getattr(model, name)
    assert getattr(copy.deepcopy(model), name) is not getattr(model, name)


def test_a_memory_mapped_model_answers_and_can_be_saved(model, path):
    joblib.dump(model, path.with_name("dump"))
    mapped = joblib.load(path.with_name("dump"), mmap_mode="r")
    assert any(isinstance(value, np.memmap) for value in vars(mapped).values())
    assert_equal(answers(mapped), answers(model))
    assert_equal(answers(reloaded(mapped, path)), answers(model))


def test_a_pickle_of_a_newer_state_is_refused(model):
    state = {**model.__getstate__(), "_skprior_state_version": 99}
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        clone(model).__setstate__(state)


@pytest.mark.parametrize(
    "value",
    [
        *[
            10**30,
            -0.0,
            np.inf,
            np.nan,
            range(1, 9, 2),
            (1, [2, (3,)]),
            {1: 2, (3,): 4},
        ],
        *[
            {"b", "a"},
            frozenset("a"),
            {"array": 0},
            ["\ud83d\ude00", "\0", "=1+1", "$x$"],
        ],
        *[np.float32(0.1), np.int8(3), np.bool_(True), np.datetime64("2001-04", "M")],
        datetime.date(2001, 4, 3),
        datetime.datetime(2001, 4, 3, 10, 30, tzinfo=datetime.UTC),
        np.array([["a", None], [1, (2,)]], dtype=object),
        np.array(["naïve", ""]),
        np.arange(12.0).reshape(3, 4).T[::2],
        np.zeros((0, 3), np.float16),
        {"a": np.ones(2, np.float32), "b": np.zeros(2, np.float32)},
        {"a": np.ones(2), "b": np.zeros(3)},
    ],
    ids=lambda value: type(value).__name__,
)
def test_parameters_keep_their_types(value, path):
    assert_same(reloaded(TPDMiner(text_column=value), path).text_column, value)


def assert_refits_alike(estimator, X, path):
    loaded = reloaded(estimator.fit(X), path)
    assert_array_equal(loaded.transform(X), estimator.transform(X))
    assert_array_equal(
        clone(loaded).fit_transform(X), clone(estimator).fit_transform(X)
    )


@pytest.mark.parametrize(
    "container",
    [set, np.array, pd.Series, pd.Index, pl.Series],
)
def test_anchors_in_any_container(container, path):
    poles = {"positive": container(["good", "warm"]), "negative": container(["bad"])}
    anchors = collections.OrderedDict(mood=poles)
    assert_refits_alike(PriorBernoulliEmbedding(anchors=anchors, **SMALL), TEXTS, path)


VECTORS = {"good": np.arange(4.0), "bad": -np.arange(4.0), "unseen": np.ones(4)}


def keyed_vectors():
    vectors = pytest.importorskip("gensim.models").KeyedVectors(4)
    vectors.add_vectors(list(VECTORS), list(VECTORS.values()))
    return vectors


@pytest.mark.parametrize(
    "make_init",
    [
        lambda: VECTORS,
        lambda: pd.Series(VECTORS),
        lambda: pd.DataFrame(VECTORS),
        keyed_vectors,
        lambda: FrozenEstimator(fitted("static")),
    ],
)
def test_init_in_any_form(make_init, path):
    assert_refits_alike(PriorBernoulliEmbedding(init=make_init(), **SMALL), TEXTS, path)


EDGES = ["2000-01-01", "2001-01-01", "2003-01-01"]


@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        pd.to_datetime(EDGES),
        pd.PeriodIndex(EDGES, freq="Y"),
        np.array(EDGES, "M8"),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_dates_as_edges(edges, path):
    assert_refits_alike(DynamicPriorEmbedding(time_bins=edges, **SMALL), DATED, path)


def test_ordered_categories_as_times(path):
    eras = pd.Categorical(["old", "new"] * 30, ["old", "new"], ordered=True)
    X = pd.DataFrame({"text": TEXTS, "time": eras})
    assert_refits_alike(DynamicPriorEmbedding(**SMALL), X, path)


@pytest.mark.parametrize(
    "generator",
    [
        np.random.RandomState(0),
        np.random.RandomState(np.random.PCG64(0)),
        np.random.default_rng(0),
        np.random.Generator(np.random.Philox(0)),
    ],
    ids=lambda generator: type(generator).__name__,
)
def test_a_random_generator_goes_on_from_where_it_was(generator, path):
    generator.normal()
    loaded = reloaded(PriorBernoulliEmbedding(random_state=generator), path)
    assert_array_equal(loaded.random_state.normal(size=3), generator.normal(size=3))


def test_output_and_routing_settings_are_kept(path):
    model = fitted("static").set_output(transform="pandas")
    pd.testing.assert_frame_equal(
        reloaded(model, path).transform(TEXTS), model.transform(TEXTS)
    )
    assert b"sklearn" not in path.read_bytes()
    with config_context(enable_metadata_routing=True):
        model = skprior.GlobalPVDBOW().set_fit_request(unlabeled="extra")
    routing = reloaded(model, path).get_metadata_routing()
    assert routing.fit.requests["unlabeled"] == "extra"
    assert b"_metadata" not in path.read_bytes()


class Custom(TPDMiner):
    pass


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TPDMiner(tokenizer=str.split), r"TPDMiner\.tokenizer.*function.*pickle"),
        (TPDMiner(stop_words=iter(["a"])), r"TPDMiner\.stop_words.*list_iterator"),
        (TPDMiner(stop_words=[b"a"]), r"TPDMiner\.stop_words.*bytes"),
        (PriorBernoulliEmbedding(init=FrozenEstimator(Custom())), r"\.init.*Custom"),
        (Custom(), "own estimators; got a Custom"),
        (make_pipeline(TPDMiner()), "Pipeline"),
        (Corpus.from_texts(["a"]), "its own save"),
    ],
)
def test_what_cannot_be_stored_is_named_and_nothing_is_lost(estimator, message, path):
    path.write_text("earlier")
    with pytest.raises(TypeError, match=message):
        skprior.save(estimator, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "step", [(np.lib.format, "write_array"), (os, "fsync"), (os, "replace")]
)
def test_a_save_that_fails_midway_leaves_the_earlier_file(path, monkeypatch, step):
    def fail(*args, **kwargs):
        raise OSError("No space left on device")

    path.write_text("earlier")
    monkeypatch.setattr(*step, fail)
    with pytest.raises(OSError, match="No space"):
        skprior.save(fitted("tpd"), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_a_model_that_would_not_load_is_not_saved(path):
    model = fitted("static")
    model.word_vectors_ = model.word_vectors_[:2]
    with pytest.raises(ValueError, match="word_vectors_"):
        skprior.save(model, path)
    assert not path.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_saving_keeps_links_and_modes(path):
    path.touch(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    skprior.save(TPDMiner(), link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert isinstance(skprior.load(path), TPDMiner)


def test_wrong_paths_are_refused(tmp_path):
    with pytest.raises(ValueError, match="folder"):
        skprior.save(TPDMiner(), tmp_path)
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        skprior.save(TPDMiner(), tmp_path / "missing" / "model")
    with pytest.raises(TypeError, match="must be a path"):
        skprior.load(3)
    with pytest.raises(ValueError, match=r"Corpus\.load"):
        skprior.load(tmp_path)
