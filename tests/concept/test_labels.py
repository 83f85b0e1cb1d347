"""What labels teach, and that none reaches its own document's score."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score

import skprior
from skprior._supervised import constants, descent
from skprior._supervised.folds import Folds
from skprior._text.labels import number_groups, read_target
from skprior.inspection import contexts
from tests.concept.planted import FILLERS, first, moods, r, rated, scorer, words_model

TEXTS, Y = rated()
NEW, NEW_Y = rated(1000, seed=1)


@pytest.fixture(scope="module")
def warm():
    return scorer().fit(TEXTS)


def test_without_labels_scores_are_standard_deviations_of_the_corpus(warm):
    scores = warm.fit(TEXTS).scores_
    assert_allclose([scores.mean(), scores.std()], [0, 1], atol=1e-5)
    assert r(scores, moods(TEXTS)) > 0.8
    assert_array_equal(warm.predict(TEXTS), scores)
    assert pd.DataFrame(warm.validation_).empty
    with pytest.warns(UserWarning, match="y has no coded document"):
        assert_array_equal(warm.fit(TEXTS, [None] * len(TEXTS)).scores_, scores)


def test_labels_teach_what_the_anchors_miss_in_their_own_units(warm):
    before = r(warm.fit(TEXTS).predict(NEW), NEW_Y)
    after = warm.fit(TEXTS, first(Y, 150)).predict(NEW)
    assert before < 0.85 < 0.92 < r(after, NEW_Y)
    assert (
        warm.score(NEW, first(NEW_Y, 500)) == r2_score(NEW_Y[:500], after[:500]) > 0.8
    )
    assert_array_equal(warm.scores_[150:], warm.predict(TEXTS[150:]))
    rescaled = warm.fit(TEXTS, first(Y, 150) * 1e40 + 1e42).predict(NEW)
    assert_allclose(rescaled, after * 1e40 + 1e42, rtol=1e-5)


def test_validation_correlates_the_held_out_scores(warm):
    anchors_alone = warm.fit(TEXTS).scores_[:100]
    table = warm.fit(TEXTS, first(Y, 100)).validation_
    assert table["model"].tolist() == ["anchors", "anchors and labels"]
    assert table["n"].tolist() == [100, 100]
    expected = [r(anchors_alone, Y[:100]), r(warm.scores_[:100], Y[:100])]
    assert table["correlation"][0] == pytest.approx(expected[0])
    assert table["correlation"][1] == pytest.approx(expected[1], abs=0.01)
    assert (table["low"] < expected).all()
    assert (table["high"] > expected).all()


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("n_coded", [60, 1050], ids=["exact", "iterative"])
def test_a_groups_labels_do_not_reach_its_scores(is_binary, n_coded):
    (texts, y), warm = rated(n_coded + 90), scorer(embedding=words_model(max_iter=2))
    groups, y = np.arange(len(y)) % 3, first(y > 65 if is_binary else y, n_coded)
    before = warm.fit(texts, y, groups=groups).scores_
    after = warm.fit(texts, np.where(groups == 1, 1 - y, y), groups=groups).scores_
    assert_array_equal(after[groups == 1], before[groups == 1])
    assert (after != before)[groups != 1].all()


@pytest.mark.parametrize("groups", [None, np.arange(160) // 8])
def test_a_label_does_not_reach_a_copy_of_its_text(groups):
    texts, y = (
        TEXTS[:80] + [f"{text.upper()}!" for text in TEXTS[:80]],
        np.tile(Y[:80], 2),
    )
    y[85] = np.nan
    model = scorer()
    before = model.fit(texts, y, groups=groups).scores_
    units = None if groups is None else number_groups(groups, texts, 160)
    target = read_target(y, texts, 160, kind="numbers")
    folds = Folds.assign(target, np.arange(160) % 80, units).folds
    for pair in [5, 85], [6, 86]:
        changed = y + 30 * np.isin(np.arange(160), pair)
        after = model.fit(texts, changed, groups=groups).scores_
        assert_array_equal(after[pair], before[pair])
        # Every score moves, but those of the folds that hold one of the copies.
        assert_array_equal(after == before, np.isin(folds, folds[pair]))


@pytest.mark.filterwarnings("ignore:The labels contradict")
def test_shuffled_labels_show_no_agreement_though_each_text_comes_three_times():
    model, rng = scorer(), np.random.default_rng(0)
    tables = [
        model.fit(TEXTS[:60] * 3, np.tile(rng.permutation(Y[:60]), 3)).validation_
        for _ in range(12)
    ]
    assert abs(np.mean([table["correlation"][1] for table in tables])) < 0.08
    assert np.sum([table["high"] < 0 for table in tables]) <= 2
    assert np.sum([table["low"] > 0 for table in tables]) <= 2


def test_a_coded_document_gets_its_held_out_score_from_every_method(tmp_path):
    y = first(np.random.default_rng(0).normal(size=len(Y)), 200)
    model = scorer().fit(TEXTS, y)
    skprior.save(model, tmp_path / "model")
    shouted = [f"{text.upper()}!" for text in TEXTS]
    for each in model, skprior.load(tmp_path / "model"):
        assert_allclose(each.predict(shouted[::-1]), model.scores_[::-1], atol=1e-12)
    assert abs(r(model.scores_[:200], y[:200])) < 0.2
    table = model.explain(TEXTS[0])
    assert table["contribution"].sum() == pytest.approx(model.scores_[0])
    assert table["kind"].tolist().count("correction") == 1
    # One more word makes a new text, which shows how much there was to take out.
    assert r(model.predict([f"{text} zzz" for text in TEXTS[:200]]), y[:200]) > 0.6
    uses = contexts(model, TEXTS[:200], FILLERS, window=4)
    assert abs(r(uses["mood"], y[uses["document"]])) < 0.2


def test_labels_alone_and_two_names(warm):
    alone = scorer(None).fit(TEXTS, pd.Series(first(Y, 150), name="cheer"))
    assert r(alone.predict(NEW), NEW_Y) > 0.9
    assert alone.get_feature_names_out().tolist() == ["cheer"]
    assert alone.validation_["model"].tolist() == ["labels"]
    # The later name is 1, whichever pole it goes with.
    names, new_names = (np.where(y > 65, "glad", "sad") for y in (Y, NEW_Y))
    p = warm.fit(TEXTS, names).predict(NEW)
    assert np.mean((p > 0.5) == (new_names == "sad")) > 0.85
    assert warm.score(NEW, new_names) == r2_score(new_names == "sad", p)


def test_a_weight_of_zero_is_no_label(warm):
    expected = warm.fit(TEXTS, first(Y, 40)).scores_
    weights = np.arange(len(Y)) < 40
    assert_array_equal(warm.fit(TEXTS, Y, sample_weight=weights).scores_, expected)


def test_two_values_give_a_calibrated_probability_of_the_higher(warm):
    p, std = warm.fit(TEXTS, first(Y > 72, 150)).predict(NEW, return_std=True)
    for third in np.array_split(np.argsort(p), 3):
        assert p[third].mean() == pytest.approx((NEW_Y > 72)[third].mean(), abs=0.07)
    assert_allclose(std**2, p * (1 - p))
    warm.fit(TEXTS, first(np.where(Y > 72, 7, 2), 150))
    assert_allclose(warm.predict(NEW, return_std=True), [2 + 5 * p, 5 * std])
    expected = r2_score(NEW_Y > 72, p)
    assert warm.score(NEW, np.where(NEW_Y > 72, 7, 2)) == pytest.approx(expected)


def test_intervals_cover_new_labels(warm):
    scores, std = warm.fit(TEXTS, first(Y, 150)).predict(NEW, return_std=True)
    assert 0.85 < np.mean(np.abs(scores - NEW_Y) < 1.645 * std) < 0.95


def test_many_labels_are_solved_iteratively_to_nearly_the_same_result(monkeypatch):
    (texts, y), model = rated(1001, seed=2), scorer()

    def compare():
        exact, spread = model.fit(texts, first(y, 1000)).predict(NEW, return_std=True)
        scores, std = model.fit(texts, y).predict(NEW, return_std=True)
        assert std.mean() == pytest.approx(spread.mean(), rel=0.15)
        return np.abs(scores - exact).mean() / Y.std()

    assert compare() < 0.05
    monkeypatch.setattr(descent, "_SWEEPS_A_ROUND", 10)
    assert compare() < 0.05
    # What is left at convergence comes from the two solvers' priors.
    topics = constants.DENSE_VARIANCES["topics"]
    monkeypatch.setattr(constants, "FEW_LABELS_TOPIC_VARIANCE", topics)
    monkeypatch.setattr(constants, "RATIO_SHARE", 0.0)
    assert compare() < 0.005


@pytest.mark.parametrize("n_coded", [12, 100])
def test_labels_that_contradict_the_anchors_win_with_a_warning(warm, n_coded):
    with pytest.warns(UserWarning, match="contradict the anchors"):
        warm.fit(TEXTS, first(-Y, n_coded))
    assert r(warm.predict(NEW), -NEW_Y) > 0.7


@pytest.mark.parametrize("n_coded", [2, 3, 5])
def test_a_handful_of_labels_keeps_the_order_of_the_anchors(warm, n_coded):
    prior = warm.fit(TEXTS).predict(NEW)
    with pytest.warns(UserWarning, match=f"Only {n_coded} different texts are coded"):
        scores, std = warm.fit(TEXTS, first(Y, n_coded)).predict(NEW, return_std=True)
    assert r(scores, prior) > 0.9
    assert np.isfinite([*warm.scores_, *std]).all()


def test_copies_do_not_make_a_handful_of_labels_many():
    with pytest.warns(UserWarning, match="Only 4 different texts"):
        scorer().fit(TEXTS[:4] * 20, np.tile(Y[:4], 20), unlabeled=TEXTS)


def test_categories_passed_as_groups_are_pointed_out(warm):
    with pytest.warns(UserWarning, match="in only 3 groups"):
        warm.fit(TEXTS, first(Y, 60), groups=np.arange(len(TEXTS)) // 20)


def test_labels_of_empty_documents_are_pointed_out():
    with pytest.warns(UserWarning, match=r"are empty.*\(2 of them"):
        scorer().fit(["", "?", *TEXTS[:30]], Y[:32])


def test_a_frame_is_read_as_in_fit_and_its_rows_are_not_mixed_up():
    speakers = [f"Mr {letter}" for letter in "ABC" * 20]
    frame = pd.DataFrame({"text": TEXTS[:60], "speaker": speakers, "code": Y[:60]})
    model = scorer().fit(frame, "code", groups="speaker")
    assert_array_equal(model.predict(frame), model.predict(TEXTS[:60]))
    with pytest.raises(ValueError, match="index of y has"):
        model.fit(frame["text"], frame["code"].sort_values())


def test_a_rare_value_is_pointed_out(warm):
    with pytest.warns(UserWarning, match="fewer than 3 documents"):
        warm.fit(TEXTS, first(Y[:50].max() == Y, 50), groups=np.arange(len(Y)) // 9)
    with pytest.warns(UserWarning, match="fewer than 3 documents"):
        warm.fit(TEXTS, first(Y[:50].max() == Y, 50))
    assert warm.scores_.mean() < 0.1


def test_gaps_in_any_container(warm):
    y = first(Y > 65, 40)
    expected = warm.fit(TEXTS, y).scores_
    listed = [None if np.isnan(value) else bool(value) for value in y]
    for labels in (
        listed,
        pd.Series(listed, dtype="boolean"),
        pl.Series(listed),
        pd.DataFrame({"code": y}),
        y[:, np.newaxis],
        np.ma.masked_array(np.nan_to_num(y), np.isnan(y)),
    ):
        assert_array_equal(warm.fit(TEXTS, labels).scores_, expected)
    frame = pd.DataFrame({"text": TEXTS, "code": y, "unit": np.arange(len(y))})
    by_name = scorer().fit(frame, "code", groups="unit")
    assert_array_equal(by_name.scores_, expected)


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        (first(np.full(300, 4.0), 30), None, "All coded documents have the label 4"),
        ([None, "for", *Y[2:]], None, "has 'for' in row 1"),
        (["1", None, "-0.5", "?", *Y[4:]], None, r"holds '\?'.*missing"),
        ([None, "1", "2", *Y[3:]], None, "has '1' in row 1.*to_numeric"),
        ([*Y[:2], np.inf, *Y[3:]], None, "infinite in row 2"),
        (np.ones((300, 2)), None, "Choose one column"),
        (Y * 1e-200, None, "Rescale y"),
        (Y[:30], None, "30 entries for 300 rows"),
        (first(Y, 30), np.arange(300) // 100, "all in one group"),
        (Y, [1, 2], "groups has 2 entries"),
    ],
)
def test_bad_labels_are_named_and_change_nothing(warm, y, groups, message):
    before = warm.fit(TEXTS).scores_
    with pytest.raises((TypeError, ValueError), match=message):
        warm.fit(TEXTS, y, groups=groups)
    assert_array_equal(warm.predict(TEXTS), before)
