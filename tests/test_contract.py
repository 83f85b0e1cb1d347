"""What every estimator promises, with scikit-learn and with users' inputs."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import unicodedata
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skprior import Corpus
from tests.estimators import CASES, EMBEDDINGS, dense, two_topics
from tests.interrupts import interrupted

TEXTS, LABELS = two_topics()
every_estimator = pytest.mark.parametrize("case", CASES, ids=str)
every_embedding = pytest.mark.parametrize("case", EMBEDDINGS, ids=str)


def features(case, X, **params):
    return dense(case.make(**params).fit_transform(X))


def classifier(case, **pipeline_params):
    steps = [
        ("embed", case.make()),
        ("scale", StandardScaler(with_mean=False)),
        ("classify", LogisticRegression()),
    ]
    return Pipeline(steps, **pipeline_params)


@every_estimator
class TestScikitLearn:
    def test_fit_transform_is_fit_then_transform(self, case):
        X = case.input(TEXTS)
        assert_array_equal(features(case, X), dense(case.make().fit(X).transform(X)))

    def test_clone_and_pickle(self, case):
        X = case.input(TEXTS)
        model = case.make().fit(X)
        expected = dense(model.transform(X))
        assert not [name for name in vars(clone(model)) if name.endswith("_")]
        assert_array_equal(dense(clone(model).fit(X).transform(X)), expected)
        copy = pickle.loads(pickle.dumps(model))
        assert_array_equal(dense(copy.transform(X)), expected)

    def test_unfitted(self, case):
        with pytest.raises(NotFittedError):
            case.make().transform(case.input(TEXTS))
        with pytest.raises(NotFittedError):
            case.make().get_feature_names_out()

    def test_cached_pipeline(self, case, tmp_path):
        X = case.input(TEXTS)
        expected = classifier(case).fit(X, LABELS).predict_proba(X)
        for _ in range(2):
            cached = classifier(case, memory=str(tmp_path)).fit(X, LABELS)
            assert_array_equal(cached.predict_proba(X), expected)

    def test_column_transformer(self, case):
        frame = case.frame(TEXTS).assign(author="a", size=1.0)
        columns = ["text", case.column] if case.column else "text"
        steps = [("embed", case.make(), columns), ("size", "passthrough", ["size"])]
        table = ColumnTransformer(steps)
        result = dense(table.fit_transform(frame))
        assert_array_equal(result[:, :-1], features(case, case.input(TEXTS)))
        assert len(table.get_feature_names_out()) == result.shape[1]

    def test_parallel_grid_search(self, case):
        def search(n_jobs):
            grid = {f"embed__{case.prefix}min_count": [1, 3]}
            found = GridSearchCV(classifier(case), grid, cv=2, n_jobs=n_jobs)
            return found.fit(case.input(TEXTS), LABELS).cv_results_["mean_test_score"]

        scores = search(2)
        assert_array_equal(scores, search(1))
        assert scores.min() > 0.9


@every_estimator
class TestDocuments:
    @pytest.mark.parametrize(
        "container",
        [
            tuple,
            iter,
            pd.Series,
            pl.Series,
            lambda rows: np.array(rows, dtype=object),
            lambda rows: (row for row in rows),
        ],
        ids=["tuple", "iterator", "pandas", "polars", "array", "generator"],
    )
    @pytest.mark.parametrize("split", [False, True], ids=["strings", "tokens"])
    def test_containers_agree(self, case, container, split):
        documents = container([t.upper().split() if split else t for t in TEXTS])
        expected = features(case, case.input(TEXTS))
        assert_array_equal(features(case, case.input(documents)), expected)

    def test_frames_and_corpus_agree(self, case):
        expected = features(case, case.input(TEXTS))
        frame = case.frame(TEXTS).assign(size=1)
        corpus = Corpus.from_texts(
            TEXTS, frame.get("time"), categories=frame.get("category")
        )
        for X in (frame, pl.DataFrame(frame.to_dict("list")), corpus):
            assert_array_equal(features(case, X), expected)
        frame["title"] = "x"
        with pytest.raises(ValueError, match=r"'text'.*'title'.*text_column"):
            case.make().fit(frame)
        assert_array_equal(features(case, frame, text_column="text"), expected)

    def test_memory_mapped_strings(self, case, tmp_path):
        np.save(tmp_path / "texts.npy", np.array(TEXTS))
        mapped = np.load(tmp_path / "texts.npy", mmap_mode="r")
        expected = features(case, case.input(TEXTS))
        assert_array_equal(features(case, case.input(mapped)), expected)

    def test_a_row_depends_on_its_document_alone(self, case):
        X = case.input(TEXTS)
        model = case.make().fit(X)
        whole = dense(model.transform(X))
        assert_array_equal(dense(model.transform(X[::-1])), whole[::-1])
        assert_array_equal(dense(model.transform(X[7:8])), whole[7:8])
        many = dense(model.set_params(n_jobs=2).transform(X * 100))
        assert_array_equal(many[-len(X) :], whole)

    def test_empty_and_unknown_documents_give_zero_rows(self, case):
        model = case.make().fit(case.input(["", *TEXTS]))
        rows = dense(model.transform(case.input(["", TEXTS[0], "zzz qqq", []])))
        if hasattr(model, "classes_") and hasattr(model, "n_components"):
            # A class column has an intercept.
            rows = rows[:, : model.n_components]
        assert rows.any(axis=1).tolist() == [False, True, False, False]

    @pytest.mark.parametrize("bad", [None, np.nan, pd.NA, b"bytes", 3, ["a", None]])
    def test_a_bad_row_is_named(self, case, bad):
        with pytest.raises((TypeError, ValueError), match=r"[Rr]ow 2\b"):
            case.make().fit(case.input([*TEXTS[:2], bad, *TEXTS]))

    @pytest.mark.parametrize("X", ["one text", b"one text"])
    def test_a_bare_string_is_refused(self, case, X):
        with pytest.raises(ValueError, match="list"):
            case.make().fit(X)

    def test_a_sentence_as_a_token_is_pointed_out(self, case):
        model = case.make().fit(case.input(TEXTS))
        with pytest.warns(UserWarning, match="whole sentence"):
            model.transform(case.input([(TEXTS[0], "2001")]))

    def test_nothing_to_learn(self, case):
        with pytest.raises(ValueError, match="no documents"):
            case.make().fit([])
        with pytest.raises(ValueError, match="min_count"):
            case.make().fit(case.input(["", "..."]))
        # With labels, or in case there will be some, min_count gives way.
        if "supervised" not in case.params and not hasattr(
            case.estimator, "predict_proba"
        ):
            with pytest.raises(ValueError, match="min_count"):
                case.make(min_count=10**6).fit(case.input(TEXTS))

    def test_equal_spellings_merge(self, case):
        text = "हिन्दी naïve İstanbul I don't"
        other = unicodedata.normalize("NFD", text).replace("'", "’")
        model = case.make(min_count=2).fit(case.input([text, other, *TEXTS]))
        assert {"हिन्दी", "naïve", "istanbul", "i", "don't"} <= set(
            case.vocabulary(model)
        )

    @pytest.mark.parametrize("text", ["我们喜欢这部电影", "ฉันชอบหนังเรื่องนี้"])
    def test_unspaced_scripts_ask_for_a_tokenizer(self, case, text):
        X = case.input([text, *TEXTS])
        with pytest.warns(UserWarning, match="tokenizer"):
            model = case.make().fit(X)
        only = case.input([text] * len(TEXTS))
        with pytest.raises(ValueError, match="Pass a tokenizer"):
            case.make().fit(only)
        with pytest.warns(UserWarning, match="tokenizer"):
            assert model.transform(only).shape[0] == len(TEXTS)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", message=".*tokenizer")
            case.make(tokenizer=str.split).fit(X)

    def test_stop_words_apply_to_token_lists(self, case):
        X = case.input([text.split() for text in TEXTS])
        assert "of" in case.vocabulary(case.make().fit(X))
        assert "of" not in case.vocabulary(case.make(stop_words=["Of"]).fit(X))


@every_estimator
class TestRunning:
    def test_a_failed_fit_changes_nothing(self, case):
        X = case.input(TEXTS)
        model = case.make().fit(X)
        expected = dense(model.transform(X))
        with pytest.raises(ValueError, match="min_count"):
            model.fit(case.input(["", "..."]))
        assert_array_equal(dense(model.transform(X)), expected)

    @pytest.mark.parametrize(
        ("name", "value"),
        [
            ("min_count", 0),
            ("max_features", 2.5),
            ("n_jobs", 0),
            ("stop_words", "klingon"),
            ("tokenizer", "split"),
            ("lowercase", "yes"),
        ],
    )
    def test_a_bad_parameter_is_named(self, case, name, value):
        with pytest.raises((TypeError, ValueError), match=name):
            case.make(**{name: value}).fit(case.input(TEXTS))

    def test_transform_from_several_threads(self, case):
        X = case.input(TEXTS)
        model = case.make().fit(X)
        with ThreadPoolExecutor(4) as pool:
            for result in pool.map(model.transform, [X] * 8):
                assert_array_equal(dense(result), dense(model.transform(X)))

    @pytest.mark.skipif(sys.platform != "linux", reason="forks")
    @pytest.mark.filterwarnings("ignore:.*fork")
    def test_fit_fork_fit(self, case):
        def fit():
            case.make(n_jobs=2).fit(case.input(TEXTS))

        fit()
        child = multiprocessing.get_context("fork").Process(target=fit, daemon=True)
        child.start()
        child.join(120)
        assert child.exitcode == 0

    def test_progress_is_shown_only_when_asked(self, case, capsys):
        case.make().fit(case.input(TEXTS))
        assert capsys.readouterr() == ("", "")
        case.make(verbose=1).fit(case.input(TEXTS))
        assert "100%" in capsys.readouterr().err


def test_the_hash_seed_does_not_matter():
    script = (
        "import joblib; from tests.estimators import *; X = two_topics()[0];"
        "print([joblib.hash(dense(c.make().fit_transform(c.input(X)))) for c in CASES])"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**environment, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@every_embedding
class TestEmbeddings:
    def test_output_and_attributes(self, case):
        X = case.input(TEXTS)
        model = case.make(max_iter=4).fit(X)
        assert model.transform(X).dtype == np.float32
        assert model.transform(X).shape == (len(X), model.n_components)
        assert model.word_vectors_.shape[-2] == len(model.vocabulary_)
        assert model.n_iter_ == len(model.loss_curve_) == 4

    @pytest.mark.parametrize("library", ["pandas", "polars"])
    def test_set_output(self, case, library):
        frame = case.frame(TEXTS).set_axis(range(100, 100 + len(TEXTS)))
        model = case.make().set_output(transform=library)
        for table in (model.fit_transform(frame), model.transform(frame)):
            assert list(table.columns) == list(model.get_feature_names_out())
            assert library == "polars" or table.index.equals(frame.index)

    def test_another_seed_gives_another_model(self, case):
        X = case.input(TEXTS)
        assert not np.array_equal(features(case, X), features(case, X, random_state=1))

    def test_most_similar(self, case):
        model = case.make().fit(case.input(TEXTS))
        words, cosines = zip(*model.most_similar(" Sun ", 3), strict=True)
        assert set(words) <= {"good", "warm", "kind", "bright", "joy", "gift", "song"}
        assert list(cosines) == sorted(cosines, reverse=True)
        with pytest.raises(ValueError, match="'zzz'"):
            model.most_similar("zzz")

    def test_a_one_word_vocabulary(self, case):
        X = case.input(["a a a a a a"] * 6)
        assert np.isfinite(features(case, X, **case.plain)).all()

    def test_all_of_a_huge_document_trains(self, case):
        ending = " ".join(TEXTS * 3).split()
        X = case.input([["filler"] * 1_000_000 + ending])
        model = case.make(max_iter=5, subsample=1e-3, **case.plain).fit(X)
        nearest = [word for word, _ in model.most_similar("sun", 30)]
        assert nearest.index("joy") < nearest.index("pain")
        assert nearest.index("gift") < nearest.index("loss")

    @pytest.mark.parametrize("rate", [1e3, 1e12, 1e300])
    def test_a_huge_learning_rate_never_gives_nan(self, case, rate):
        try:
            outcome = features(case, case.input(TEXTS), learning_rate=rate)
        except ValueError as error:
            outcome = str(error)
        if isinstance(outcome, str):
            assert "learning_rate" in outcome
        else:
            assert np.isfinite(outcome).all()

    @pytest.mark.parametrize("n_jobs", [1, 2])
    def test_ctrl_c_ends_an_endless_fit_cleanly(self, case, n_jobs):
        model = case.make(max_iter=10**9, n_jobs=n_jobs)
        threads = set(threading.enumerate())
        X = case.input(TEXTS * 20)
        with interrupted(after=0.3):
            model.fit(X)
        assert set(threading.enumerate()) <= threads
        assert not hasattr(model, "vocabulary_")
