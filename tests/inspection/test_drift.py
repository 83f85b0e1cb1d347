import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from statsmodels.stats.multitest import multipletests

from benchmarks._speeches import terms_of_office
from benchmarks.coverage import Language, speeches
from skprior import DynamicPriorEmbedding, PriorBernoulliEmbedding
from skprior.inspection import drift_test
from skprior.inspection._permutation import standardise

LANGUAGE = Language(n_words=120, n_documents=600, length=25)
MODEL = DynamicPriorEmbedding(
    6,
    anchors=LANGUAGE.anchors,
    n_views=1,
    sigma_d=0.1,
    max_iter=4,
    subsample=None,
    random_state=0,
)


def planted(signs, seed=0):
    """Let "turncoat" stand in for one pole's anchors in each slice.

    "riser" stands in for the positive ones throughout, ever more often.
    """
    rng = np.random.default_rng(seed)
    poles = LANGUAGE.anchors["mood"]
    X = []
    for row, document in enumerate(LANGUAGE.sample(seed)[0]):
        time = row % len(signs)
        for i, word in enumerate(document):
            if word in poles["positive" if signs[time] > 0 else "negative"]:
                document[i] = "turncoat" if rng.random() < 0.2 else word
            if word in poles["positive"] and rng.random() < 0.02 * (1 + 3 * time):
                document[i] = "riser"
        X.append((document, time))
    return X


def test_a_planted_change_is_found_among_all_words():
    table = pd.DataFrame(drift_test(MODEL, planted([1, 1, -1, -1])))
    assert table["word"][table["significant"]].tolist()[:1] == ["turncoat"]
    assert table["significant"].sum() <= 2
    assert table["change"][0] < 0
    assert not table.set_index("word")["significant"]["riser"]
    assert set(table["word"]) == {*LANGUAGE.ordinary_words, "turncoat", "riser"}
    assert_allclose(table["qvalue"], multipletests(table["pvalue"], method="fdr_bh")[1])


def test_a_word_list_finds_a_fall_and_rise_with_few_refits():
    words = ["w20", "Turncoat", "nope", "riser", "w20"]
    with pytest.warns(UserWarning, match="'nope'"):
        table = drift_test(
            MODEL, planted([1, -1, -1, 1]), words=words, n_permutations=4
        )
    assert table["word"].tolist() == words
    assert table["significant"].tolist() == [False, True, False, False, False]
    assert np.isnan(table["pvalue"]).tolist() == [False, False, True, False, False]
    assert table["qvalue"][1] == pytest.approx(3 * table["pvalue"][1])


def test_shuffled_time_gives_uniform_pvalues_and_no_discovery():
    tables = []
    for seed in range(4):
        documents, times = zip(*planted([1, 1, -1, -1], seed), strict=True)
        X = zip(documents, np.random.default_rng(seed).permutation(times), strict=True)
        with pytest.warns(UserWarning, match="use 20 permutations"):
            tables.append(drift_test(MODEL, X, n_permutations=8, random_state=seed))
    pvalues = np.concatenate([table["pvalue"] for table in tables])
    assert sum(table["significant"].any() for table in tables) <= 1
    assert 0.01 < np.mean(pvalues < 0.05) < 0.09
    assert 0.4 < np.mean(pvalues < 0.5) < 0.6


def test_groups_keep_speakers_from_looking_like_time():
    language = Language(n_words=120, n_documents=900, length=30, n_speakers=12)
    documents, speakers = language.sample(0)
    X = list(zip(documents, speakers % 3, strict=True))
    options = {"n_permutations": 6, "alpha": 0.2}
    naive = drift_test(MODEL, X, **options)
    grouped = drift_test(MODEL, X, groups=speakers, **options)
    assert np.mean(grouped["pvalue"] < 0.05) < 0.12 < np.mean(naive["pvalue"] < 0.05)


def test_speakers_who_span_slices_do_not_look_like_time():
    language = speeches(terms_of_office(10, 8, 3, 8), 8)
    pvalues = []
    for seed in range(8):
        X, speakers = language.sample(seed)
        options = {"groups": speakers, "n_permutations": 6, "alpha": 0.2}
        pvalues += [drift_test(language.model(seed, n_views=1), X, **options)["pvalue"]]
    assert np.mean(np.concatenate(pvalues) <= 0.05) < 0.09


def test_a_change_is_found_in_the_whole_vector_without_anchors():
    model, X = clone(MODEL).set_params(anchors=None), planted([1, 1, -1, -1])
    table = drift_test(model, X, words=["turncoat", "w20"], whole_vector=True)
    assert table["significant"].tolist() == [True, False]
    drifted = dict(model.fit(X).most_drifted(200))
    assert_allclose(table["change"], [drifted["turncoat"], drifted["w20"]], rtol=1e-5)


def test_the_pooled_null_holds_for_common_and_rare_words():
    rng = np.random.default_rng(0)
    freedom = np.linspace(12, 2, 20_000)
    drifts = rng.chisquare(freedom, (11, 20_000)) * rng.lognormal(0, 2, 20_000)
    statistic, null = standardise(drifts[0], drifts[1:], np.arange(20_000))
    rejected = statistic > np.quantile(null, 0.95)
    assert_allclose(rejected.reshape(4, -1).mean(axis=1), 0.05, atol=0.012)


def test_result_does_not_depend_on_n_jobs():
    X = planted([1, -1])
    options = {"words": "riser", "n_permutations": 2}
    with joblib.parallel_config("threading"):  # The bootstrap's tests try processes.
        first, second = (
            pd.DataFrame(drift_test(MODEL, X, n_jobs=n, **options)) for n in (1, 2)
        )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.filterwarnings("ignore:Not in the vocabulary")
@pytest.mark.parametrize(
    ("model", "signs", "options", "message"),
    [
        (PriorBernoulliEmbedding(), [1, -1], {}, "DynamicPriorEmbedding"),
        (MODEL, [1], {}, "one slice"),
        (MODEL, [1, -1], {"groups": [0] * 600}, "only reorder"),
        (MODEL, [1, -1], {"words": ["nope"]}, "No word"),
        (MODEL, [1, -1], {"n_permutations": 1}, "n_permutations"),
        (MODEL, [1, -1], {"whole_vector": True, "dimension": "mood"}, "leave dim"),
        (MODEL, [1, -1], {"alpha": 5}, "alpha"),
        (MODEL, [1, -1], {"dimension": "other"}, "dimension"),
    ],
)
def test_bad_input(model, signs, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        drift_test(model, planted(signs), **options)
