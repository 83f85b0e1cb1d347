import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from benchmarks.coverage import Language, measure_coverage
from skprior import (
    BootstrapEmbedding,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
    TPDMiner,
)
from tests.estimators import ANCHORS, two_topics

TEXTS, LABELS = two_topics()
TIMED = [(text, 2000 + row % 3) for row, text in enumerate(TEXTS)]
WORDS = ["sun", "rain"]
SMALL = {
    "n_components": 4,
    "anchors": ANCHORS,
    "max_iter": 4,
    "subsample": None,
    "n_views": 1,
}


def static(n_resamples=5, **params):
    model = PriorBernoulliEmbedding(**{**SMALL, **params})
    return BootstrapEmbedding(model, n_resamples, random_state=0)


def dynamic(n_resamples=5, **params):
    model = DynamicPriorEmbedding(**{**SMALL, **params})
    return BootstrapEmbedding(model, n_resamples, random_state=0)


@pytest.mark.filterwarnings("ignore:Some resamples lack")
@pytest.mark.parametrize(
    ("setting", "n_views"),
    [({}, "auto"), ({"n_slices": 3}, 1), ({"n_speakers": 10}, 1)],
    ids=["static", "dynamic", "groups"],
)
def test_intervals_cover_the_mean_of_independent_fits(setting, n_views):
    language = Language(n_words=100, n_documents=240, length=25, **setting)
    covered, std_ratio = measure_coverage(
        language, 40, 4, use_groups="n_speakers" in setting, n_views=n_views
    )
    assert covered.mean() >= 0.9
    assert 0.8 < std_ratio < 1.25


def test_interval_is_a_t_interval_around_the_full_fit():
    bootstrap = static(random_state=3).fit(TEXTS)
    table = bootstrap.word_intervals(["Sun", "rain"], "mood", confidence=0.9)
    model = clone(bootstrap.estimator).fit(TEXTS)
    rows = [model.vocabulary_[word] for word in WORDS]
    std = bootstrap.resampled_scores_[:, 0, 0, rows].std(axis=0, ddof=1)
    std *= np.sqrt(len(TEXTS) / (len(TEXTS) - 1))
    low, high = stats.t.interval(0.9, 4, model.word_scores(WORDS), std)
    expected = {"score": model.word_scores(WORDS), "low": low, "high": high, "std": std}
    pd.testing.assert_frame_equal(
        pd.DataFrame(table), pd.DataFrame(expected), check_dtype=False, atol=1e-6
    )


def test_few_groups_limit_the_degrees_of_freedom():
    table = static(10).fit(TEXTS, groups=np.arange(120) % 3).word_intervals(WORDS)
    assert_allclose(
        table["high"] - table["score"], stats.t.ppf(0.975, 2) * table["std"]
    )


def test_dimensions_and_slices_line_up():
    anchors = {**ANCHORS, "gloom": {"positive": ["dark"], "negative": ["bright"]}}
    bootstrap = dynamic(anchors=anchors).fit(TIMED)
    for name in anchors:
        table = bootstrap.trajectory_intervals(WORDS, name)
        assert_allclose(table["score"], bootstrap.estimator_.trajectory(WORDS, name))
        for key, values in bootstrap.word_intervals(WORDS, name, time=2001).items():
            assert_allclose(values, table[key][:, 1])
        mean = bootstrap.word_intervals(WORDS, name)["score"]
        assert_allclose(mean, table["score"].mean(axis=1))
    # An anchor is pinned on its own dimension only.
    with pytest.warns(UserWarning, match="anchors 'dark' in place on 'gloom'"):
        pinned = bootstrap.word_intervals("dark", "gloom")["std"]
    with warnings.catch_warnings(action="error"):
        free = bootstrap.word_intervals("dark", "mood")["std"]
    assert pinned < free / 10


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_result_does_not_depend_on_n_jobs(backend):
    expected = dynamic().fit(TIMED).resampled_scores_
    with joblib.parallel_config(backend):
        found = dynamic().set_params(n_jobs=2).fit(TIMED).resampled_scores_
    assert_array_equal(found, expected)
    other = dynamic().set_params(random_state=1).fit(TIMED).resampled_scores_
    assert not np.array_equal(other, expected)


def test_the_estimators_seed_is_enough():
    first, second = (
        static(random_state=5).set_params(random_state=None).fit(TEXTS)
        for _ in range(2)
    )
    assert_array_equal(first.resampled_scores_, second.resampled_scores_)


def test_text_is_tokenised_once():
    calls = []

    def tokenizer(text):
        calls.append(text)
        return text.split()

    static(tokenizer=tokenizer).fit(iter(TEXTS))
    assert [text for text in calls if " " in text] == TEXTS


def test_no_vectors_are_kept_of_the_refits():
    small, large = (static(n, n_components=100).fit(TEXTS) for n in (2, 12))
    growth = len(pickle.dumps(large)) - len(pickle.dumps(small))
    # A score and a weight for each word, and a byte for each document's draws.
    assert growth < 10 * (2 * 4 * len(large.estimator_.vocabulary_) + len(TEXTS)) + 20
    restored = pickle.loads(pickle.dumps(large))
    restored._check_state()
    assert_array_equal(
        restored.word_intervals(WORDS)["low"], large.word_intervals(WORDS)["low"]
    )
    restored.resampled_scores_ = restored.resampled_scores_[..., 1:].copy()
    with pytest.raises(ValueError, match="damaged"):
        restored._check_state()


@pytest.mark.parametrize("start", [0.5, 1990, np.datetime64("2001-01-01")], ids=str)
def test_resamples_keep_the_slices(refits, start):
    X = [(text, start + row) for row, text in enumerate(TEXTS)]
    bootstrap = dynamic(8, time_bins=7).fit(X)
    assert any(fit.prepared.corpus.times.min() > start for fit in refits)
    for fit in refits:
        slices = fit.words.partition
        assert_array_equal(slices.names, bootstrap.estimator_.times_)
        sizes = np.bincount(slices.locate(fit.prepared.corpus))
        assert_array_equal(sizes, bootstrap.n_units_)


def test_categories_and_empty_slices():
    eras = pd.Categorical(["old", "new"] * 60, ["old", "middle", "new"], ordered=True)
    bootstrap = dynamic().fit(pd.DataFrame({"text": TEXTS, "time": eras}))
    assert (bootstrap.word_intervals(WORDS, time="new")["std"] > 0).all()
    bootstrap = dynamic(time_bins=[2000, 2000.3, 2000.6, 2002]).fit(TIMED)
    assert bootstrap.n_units_.tolist() == [40, 0, 80]
    with pytest.warns(UserWarning, match="No use of .*'sun'"):
        assert (bootstrap.trajectory_intervals(WORDS)["std"] > 0).all()


def test_resamples_keep_words_phrases_and_wildcards(refits):
    X = TIMED + [("good warm sunny fair play joy borderline", 2000)] * 12
    poles = {"positive": ["good", "sunn*", "fair play"], "negative": ["bad"]}
    reference = dynamic(8, anchors={"mood": poles}, min_count=12).fit(X).estimator_
    assert any(fit.words.counts.min() < 12 for fit in refits)
    for fit in refits:
        assert fit.words.vocabulary == reference.vocabulary_
        scores = fit.words.word_scores(["sunny", "fair play"], None)
        assert_allclose(scores, 1, atol=0.01)


def test_two_groups_a_slice_leave_each_one_degree_of_freedom():
    bootstrap = dynamic(10).fit(TIMED, groups=np.arange(120) % 6)
    table = bootstrap.trajectory_intervals("sun")
    row = bootstrap.estimator_.vocabulary_["sun"]
    spread = bootstrap.resampled_scores_[:, 0, :, row].std(axis=0, ddof=1)
    reach = stats.t.ppf(0.975, 1) * np.sqrt(2) * spread
    assert_allclose((table["high"] - table["score"])[0], reach, rtol=1e-5)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_target_is_never_taken_for_the_groups():
    pipeline = make_pipeline(static(2), LogisticRegression()).fit(TEXTS, LABELS)
    assert pipeline[0].n_units_ == 120
    assert static(2).fit(TEXTS, LABELS).n_units_ == 120


@pytest.mark.filterwarnings("error::UserWarning")
def test_groups_reach_it_in_a_pipeline_and_by_routing():
    speakers = np.arange(120) % 12
    pipeline = make_pipeline(static(2), LogisticRegression())
    pipeline.fit(TEXTS, LABELS, bootstrapembedding__groups=speakers)
    assert pipeline[0].n_units_ == 12
    assert pipeline.score(TEXTS, LABELS) > 0.9
    with config_context(enable_metadata_routing=True):
        pipeline[0].set_fit_request(groups=True)
        options = {"params": {"groups": speakers}, "cv": 2, "return_estimator": True}
        folds = cross_validate(pipeline, TEXTS, LABELS, **options)["estimator"]
        assert [fold[0].n_units_[0] for fold in folds] == [12, 12]
        pipeline[0].set_fit_request(groups=False)
        assert pipeline.fit(TEXTS, LABELS)[0].n_units_ == 120


def test_transform_and_score_are_the_main_fits():
    bootstrap = static(2, random_state=3)
    model = clone(bootstrap.estimator).fit(TEXTS)
    assert_array_equal(bootstrap.fit_transform(iter(TEXTS)), model.transform(TEXTS))
    assert bootstrap.score(TEXTS) == model.score(TEXTS)
    texts = pd.Series(TEXTS, index=range(5, 125))
    pd.testing.assert_frame_equal(
        bootstrap.set_output(transform="pandas").transform(texts),
        model.set_output(transform="pandas").transform(texts),
    )


def test_words_missing_from_resamples_are_reported():
    X = [*TEXTS, "burst good " * 9, *["scarce good scarce"] * 3]
    bootstrap = static(100, max_iter=1).fit(X)
    with pytest.warns(UserWarning, match="Some resamples lack 'burst', 'scarce'"):
        table = bootstrap.word_intervals(["burst", "scarce", "sun"])
    assert np.isfinite(table["score"]).all()
    assert np.isnan(table["low"]).tolist() == [True, False, False]
    scarce = bootstrap.resampled_scores_[
        :, 0, 0, bootstrap.estimator_.vocabulary_["scarce"]
    ]
    assert table["std"][1] == pytest.approx(np.nanstd(scarce, ddof=1), rel=0.01)


def test_unknown_words_get_nan_and_one_warning():
    bootstrap = dynamic().fit(TIMED)
    with pytest.warns(UserWarning, match="'nope', 'nada'") as caught:
        table = bootstrap.trajectory_intervals(["nope", "sun", "nada"])
    assert len(caught) == 1
    for values in table.values():
        assert np.isnan(values).all(axis=1).tolist() == [True, False, True]
    assert bootstrap.word_intervals([])["low"].shape == (0,)


def test_a_lost_anchor_is_reported_once():
    anchors = {"mood": {"positive": ["good", "absent"], "negative": ["bad"]}}
    with warnings.catch_warnings(record=True, action="always") as caught:
        static(anchors=anchors).fit(TEXTS)
    assert len(caught) == 1


def test_what_rests_on_a_slice_with_one_group_has_no_interval():
    groups = ["solo" if t == 2001 else str(row) for row, (_, t) in enumerate(TIMED)]
    with pytest.warns(UserWarning, match="'2001' hold one group"):
        bootstrap = dynamic().fit(TIMED, groups=groups)
    times, rows = [time for _, time in TIMED], range(120)
    for table in (
        bootstrap.trajectory_intervals("sun"),
        bootstrap.word_table("sun"),
        bootstrap.document_intervals(TIMED[:3]),
        bootstrap.document_intervals(TIMED, times, groups=rows),
    ):
        assert np.isfinite(table["score"]).all()
        assert np.isnan(table["low"]).ravel().tolist() == [False, True, False]
    for time in 2001, 2002:
        for table in (
            bootstrap.word_intervals("sun", time=time),
            bootstrap.word_contrast("sun", time=(2000, time)),
            bootstrap.document_contrast(TIMED, times, 2000, time, groups=rows),
        ):
            assert np.isnan(table["std"][0]) == (time == 2001)
    assert bootstrap.word_intervals("sun")["std"] > 0


@pytest.mark.parametrize(
    ("params", "groups", "message"),
    [
        ({"n_resamples": 1}, None, "n_resamples"),
        ({"n_jobs": 0}, None, "n_jobs"),
        ({"estimator": TPDMiner()}, None, "got TPDMiner"),
        ({"estimator__anchors": None}, None, "Give it anchors"),
        ({}, "speaker", "names a column"),
        ({}, [1, 2], "2 entries for 120"),
        ({}, [1, np.nan] * 60, "row 1"),
        ({}, [pd.NA, 1] * 60, "row 0"),
        ({}, ["same"] * 120, "nothing to resample"),
        (
            {},
            [" good " in f" {text} " or " warm " in f" {text} " for text in TEXTS],
            "none of the .* anchors",
        ),
    ],
)
def test_a_bad_fit_names_the_cause_and_changes_nothing(params, groups, message):
    bootstrap = static(10).fit(TEXTS)
    before = bootstrap.resampled_scores_
    with pytest.raises((ValueError, TypeError), match=message):
        bootstrap.set_params(**params).fit(TEXTS, groups=groups)
    assert bootstrap.resampled_scores_ is before


def test_bad_queries():
    with pytest.raises(NotFittedError):
        static().word_intervals(WORDS)
    bootstrap = static().fit(TEXTS)
    for options in ({"confidence": 95}, {"dimension": "other"}, {"time": 2000}):
        with pytest.raises(ValueError, match=next(iter(options))):
            bootstrap.word_intervals(WORDS, **options)
    with pytest.raises(ValueError, match="DynamicPriorEmbedding"):
        bootstrap.trajectory_intervals(WORDS)
