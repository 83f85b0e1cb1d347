"""Class columns before another step: cross-fitting, weights, priors and searches."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, make_scorer, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, HalvingGridSearchCV

import skprior
from skprior.metrics import make_dimension_scorer
from tests.estimators import HAPPY, SAD, two_topics
from tests.supervised.planted import (
    DOCUMENTS,
    STATIC,
    WIDTH,
    both_families,
    both_solvers,
    every_embedding,
    keyed_texts,
    leaning_texts,
    make,
    pipeline,
)

NEW, TRUTH = leaning_texts(2000, seed=9)
UP, DOWN = ([f"{letter}{i}" for i in range(20)] for letter in "ud")


@both_families
@both_solvers
class TestCrossFitting:
    def test_training_rows_are_like_new_ones(self, case, n):
        (texts, y), model = leaning_texts(n), make(case)
        held_out, new = (
            model.fit_transform(texts, y)[:, -1],
            model.transform(NEW)[:, -1],
        )
        assert held_out.std() == pytest.approx(new.std(), rel=0.1)
        assert roc_auc_score(y, held_out) == pytest.approx(
            roc_auc_score(TRUTH, new), abs=0.05
        )

    def test_copies_share_a_fold(self, case, n):
        texts = leaning_texts(n // 2)[0]
        y = np.random.default_rng(0).integers(2, size=n // 2).tolist() * 2
        texts += [text.upper() + "!" for text in texts]
        model = make(case)
        column = model.fit_transform(texts, y)[:, -1]
        assert roc_auc_score(y, column) == pytest.approx(0.5, abs=0.1)
        assert roc_auc_score(y, model.transform(texts)[:, -1]) > 0.8

    def test_a_group_is_held_out_whole(self, case, n):
        groups = np.arange(n) // 4
        texts = [f"{t} by{g}" for t, g in zip(leaning_texts(n)[0], groups, strict=True)]
        y = np.random.default_rng(0).integers(2, size=n)[groups]
        model = make(case)
        assert roc_auc_score(y, model.fit_transform(texts, y)[:, -1]) > 0.7
        column = model.fit_transform(texts, y, groups=groups)[:, -1]
        assert roc_auc_score(y, column) == pytest.approx(0.5, abs=0.13)

    def test_a_second_feature_still_counts(self, case, n):
        def frame(texts, y):
            noise = np.random.default_rng(len(y)).standard_normal(len(y))
            return pd.DataFrame({"text": texts, "other": 1.5 * y + noise}), y

        train, test = frame(*leaning_texts(n)), frame(NEW, TRUTH)
        both = make_column_transformer((make(case), "text"), remainder="passthrough")
        model = pipeline(both).fit(*train)
        assert model[-1].coef_[0, -1] == pytest.approx(1.5, abs=0.3)  # the true one
        alone = pipeline(make(case)).fit(*train)
        assert model.score(*test) > alone.score(*test) + 0.03

    def test_balanced_class_weights_still_count(self, case, n):
        texts, y = leaning_texts(2 * n)
        rows = np.flatnonzero((y == 0) | (np.arange(2 * n) % 20 == 1))
        recalls = [
            recall_score(TRUTH, model.fit(np.array(texts)[rows], y[rows]).predict(NEW))
            for weight in (None, "balanced")
            for model in [pipeline(make(case), LogisticRegression(class_weight=weight))]
        ]
        assert recalls[1] > max(0.65, recalls[0] + 0.25)

    def test_a_weight_of_0_is_a_row_without_a_label(self, case, n):
        texts, y = leaning_texts(n + 200)
        weights = np.arange(len(y)) >= 200
        model = make(case)
        found = model.fit_transform(
            texts, np.where(weights, y, 7), sample_weight=weights
        )
        assert model.classes_.tolist() == [0, 1]
        expected = clone(model).fit_transform(texts, np.where(weights, y, np.nan))
        assert_array_equal(found, expected)
        assert_allclose(found[:200], model.transform(texts[:200]), atol=1e-6)

    def test_weights_decide_between_labels_that_disagree(self, case, n):
        texts, y = leaning_texts(n)
        is_wrong = np.arange(n) % 5 < 3
        weights = np.where(is_wrong, 0.01, 1)
        model = make(case).fit(texts, y ^ is_wrong, sample_weight=weights)
        assert roc_auc_score(TRUTH, model.transform(NEW)[:, -1]) > 0.8

    @pytest.mark.parametrize("weight", [1e6, 1e30, 1e300])
    def test_huge_weights(self, case, n, weight):
        texts, y = leaning_texts(n)
        model = make(case)
        for weights in weight, np.append(weight, np.ones(n)):
            rows = model.fit_transform(
                [texts[0], *texts], [0, *y], sample_weight=weights
            )
            assert np.abs(rows).max() < 100
        model.fit(texts, y, sample_weight=weight)
        assert roc_auc_score(TRUTH, model.transform(NEW)[:, -1]) > 0.75


class TestPriors:
    def accuracy(self, anchors, n_labels):
        model, scores = pipeline(make(STATIC, anchors=anchors, n_views=1)), []
        for seed in range(3):
            texts, y = leaning_texts(600, seed)
            model.fit(texts[:n_labels], y[:n_labels], embed__unlabeled=texts[n_labels:])
            scores.append(model.score(NEW, TRUTH))
        return np.mean(scores)

    def test_anchors_speak_for_a_class_whatever_its_capitals(self):
        texts, y = leaning_texts(200)
        model = make(STATIC, anchors={"down": DOWN, "up": UP}, n_views=1)
        same, capitals, other = (
            model.fit(texts[:8], np.take(names, y[:8]), unlabeled=texts).transform(NEW)
            for names in (["down", "up"], ["Down", "UP"], ["a", "b"])
        )
        assert_array_equal(capitals, same)
        assert not np.allclose(other, same, atol=0.01)

    def test_true_anchors_help_few_labels(self):
        assert self.accuracy({0: DOWN, 1: UP}, 8) > self.accuracy(None, 8) + 0.04

    @pytest.mark.parametrize(
        "anchors",
        [{0: UP, 1: DOWN}, {0: UP[:3] + DOWN[:3], 1: UP[3:6] + DOWN[3:6]}],
        ids=["swapped", "random"],
    )
    def test_wrong_anchors_cost_next_to_nothing_at_64_labels_a_class(self, anchors):
        assert self.accuracy(anchors, 128) > self.accuracy(None, 128) - 0.015

    @pytest.mark.filterwarnings("ignore::UserWarning")
    def test_a_halving_search_runs_from_50_rows(self):
        texts, y = keyed_texts(450, 2)
        anchors = {0: ["key0x1", "key0x2"], 1: ["key1x1", "key1x2"]}
        search = HalvingGridSearchCV(
            pipeline(make(STATIC, anchors=anchors, n_views=1)),
            {
                "embed__prior": ["weak", "truncated", "strict"],
                "embed__sigma": [0.3, 1, 3],
            },
            min_resources=50,
            cv=3,
            error_score="raise",
            random_state=0,
        ).fit(texts, y)
        assert search.n_resources_ == [50, 150, 450]
        assert search.best_score_ > 0.95


@every_embedding
def test_metadata_is_routed_in_a_search_by_a_model_that_was_saved(case, tmp_path):
    texts, y = leaning_texts(120)
    X, groups = case.frame(texts), np.arange(120) // 6
    given = {"unlabeled": ["zebra u1"] * 9, "sample_weight": 1 + groups % 3}
    given["groups"] = groups
    with config_context(enable_metadata_routing=True):
        model = make(case).set_fit_request(**dict.fromkeys(given, True))
        skprior.save(model, tmp_path / "model")
        step = LogisticRegression().set_fit_request(sample_weight=False)
        scoring = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        model = pipeline(skprior.load(tmp_path / "model"), step)
        search = GridSearchCV(
            model,
            {"embed__window": [2]},
            cv=GroupKFold(2),
            scoring=scoring,
            error_score="raise",
        )
        routed = search.fit(X, y, **given).best_estimator_
    direct = pipeline(make(case, window=2))
    direct.fit(X, y, **{f"embed__{name}": value for name, value in given.items()})
    assert "zebra" in routed[0].vocabulary_
    assert_array_equal(routed.predict_proba(X), direct.predict_proba(X))


def test_tools_read_the_named_column_beside_class_columns():
    texts, y = two_topics()
    labelled, plain = STATIC.make().fit(texts, 1 - y), STATIC.make().fit(texts)
    scorer = make_dimension_scorer(HAPPY[2:], SAD[2:])
    assert scorer(labelled, texts, y) == scorer(plain, texts, y)
    for key, column in plain.explain(texts[0]).items():
        assert_array_equal(labelled.explain(texts[0])[key], column)


FOOD = ["red wine and cheese", "fresh bread with butter", "the pasta was tasty"]
LAW = ["the senate passed a bill", "voters chose a mayor", "taxes and the court"]


@pytest.mark.filterwarnings("ignore:In many of these documents")
@both_families
class TestDegenerateInput:
    @pytest.mark.parametrize("n_texts", [1, 2, 3])
    @pytest.mark.parametrize("n_copies", [1, 20])
    def test_a_toy_corpus_is_predicted_the_right_way_round(
        self, case, n_texts, n_copies
    ):
        texts, y = FOOD[:n_texts] + LAW[:n_texts], np.repeat([0, 1], n_texts)
        X, labels = texts * n_copies, np.tile(y, n_copies)
        embedding = case.estimator(max_iter=20, random_state=0)
        assert pipeline(embedding).fit(X, labels).score(texts, y) == 1
        found = pipeline(embedding, Ridge()).fit(X, labels + 0.5).predict(texts)
        assert found[y == 0].max() < 1 < found[y == 1].min()

    def test_an_empty_document_gets_the_mean_of_the_labels(self, case):
        texts, y = leaning_texts(100)
        y = np.append(y + 0.25, [3.5, 3.5])
        model = make(case)
        assert np.isfinite(model.fit_transform([*texts, "", "..."], y)).all()
        assert_allclose(model.transform(["", "?"])[:, -1], y.mean(), rtol=1e-5)

    @both_solvers
    def test_no_word_occurs_in_two_documents(self, case, n):
        texts = [f"{chr(0xAC00 + i)} " * 5 for i in range(n)]
        model = make(case)
        assert np.abs(model.fit_transform(texts, np.arange(n) % 2)).max() < 5
        assert not len(model.top_features()["feature"])

    @pytest.mark.parametrize("is_matrix", [False, True])
    def test_a_class_of_one_row_does_not_invert_its_column(self, case, is_matrix):
        texts, y = keyed_texts(120, 2)
        y[0] = 2
        labels = np.eye(3)[y] if is_matrix else y
        assert make(case).fit_transform(texts, labels)[:, WIDTH + 2].argmax() == 0

    def test_one_group_is_no_group(self, case):
        texts, y = leaning_texts(120)
        found = make(case).fit_transform(texts, y, groups=["all"] * 120)
        assert_array_equal(found, make(case).fit_transform(texts, y))

    def test_a_group_for_each_class(self, case):
        texts, y = leaning_texts(120)
        model = pipeline(make(case)).fit(texts, y, embed__groups=y)
        assert model.score(NEW, TRUTH) > 0.7


def test_labels_spare_a_document_model_its_training_vectors():
    texts, y = two_topics()
    with pytest.raises(AttributeError, match="supervised=False"):
        _ = make(DOCUMENTS).fit(texts, y).document_vectors_
    model = make(DOCUMENTS, supervised=False).fit(texts, y)
    assert len(model.document_vectors_) == len(texts)
