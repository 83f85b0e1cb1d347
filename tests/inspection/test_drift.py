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
from tests.embedding.planted import POLES, documents

LANGUAGE = Language(n_words=120, n_documents=600, length=25)
MODEL = DynamicPriorEmbedding(
    6,
    anchors=LANGUAGE.anchors,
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


def test_a_word_list_finds_a_fall_and_rise_with_few_shuffles():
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
        texts, times = zip(*planted([1, 1, -1, -1], seed), strict=True)
        X = zip(texts, np.random.default_rng(seed).permutation(times), strict=True)
        with pytest.warns(UserWarning, match="use 20 permutations"):
            tables.append(drift_test(MODEL, X, n_permutations=8, random_state=seed))
    pvalues = np.concatenate([table["pvalue"] for table in tables])
    assert sum(table["significant"].any() for table in tables) <= 1
    assert 0.01 < np.mean(pvalues < 0.05) < 0.09
    assert 0.4 < np.mean(pvalues < 0.5) < 0.6


def test_groups_keep_speakers_from_looking_like_time():
    language = Language(n_words=120, n_documents=900, length=30, n_speakers=12)
    texts, speakers = language.sample(0)
    X = list(zip(texts, speakers % 3, strict=True))
    naive = drift_test(MODEL, X)
    grouped = drift_test(MODEL, X, groups=speakers)
    assert np.mean(grouped["pvalue"] < 0.05) < 0.12 < np.mean(naive["pvalue"] < 0.05)


def test_speakers_who_span_slices_do_not_look_like_time():
    language = speeches(terms_of_office(10, 8, 3, 8), 8)
    pvalues = []
    for seed in range(8):
        X, speakers = language.sample(seed)
        options = {
            "groups": speakers,
        }
        pvalues += [drift_test(language.model(seed, n_views=1), X, **options)["pvalue"]]
    assert np.mean(np.concatenate(pvalues) <= 0.05) < 0.09


def test_a_change_is_found_in_the_whole_vector_without_anchors():
    model, X = clone(MODEL).set_params(anchors=None), planted([1, 1, -1, -1])
    table = drift_test(model, X, words=["turncoat", "w20"], whole_vector=True)
    assert table["significant"].tolist() == [True, False]
    drifted = dict(model.fit(X).most_drifted(200))
    assert_allclose(table["change"], [drifted["turncoat"], drifted["w20"]], rtol=1e-5)


def test_a_fitted_model_is_used_as_it_is(monkeypatch):
    X, groups = planted([1, 1, -1, -1]), np.arange(600) // 2
    expected, model = drift_test(MODEL, X, groups=groups), clone(MODEL)
    model.fit(X, groups=groups)
    monkeypatch.setattr("skprior._embedding.base.fit_words", None)
    table = pd.DataFrame(drift_test(model, X, groups=groups))
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
    assert table["change"][0] == dict(model.most_changed())[table["word"][0]]
    with pytest.raises(ValueError, match="fitted with groups"):
        drift_test(model, X)


def test_the_mood_of_a_time_is_no_change_of_its_words():
    texts, moods = documents(1200)
    X = list(zip(texts, (moods + np.arange(1200) % 2 * 2 > 1).astype(int), strict=True))
    table = drift_test(clone(MODEL).set_params(anchors=POLES), X)
    assert np.median(table["change"]) > 0.1
    assert table["significant"].mean() < 0.1


def test_a_word_of_one_slice_is_not_tested():
    X = planted([1, -1])
    X += [(["lone", *document], 0) for document, _ in X[:9]]
    with pytest.warns(UserWarning, match="Not tested.*'lone'"):
        assert drift_test(MODEL, X, words="lone")["pvalue"] == [1]


def test_result_does_not_depend_on_n_jobs():
    X = planted([1, -1])
    options = {"words": "riser", "n_permutations": 2}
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
        (MODEL, [1, -1], {"whole_vector": True, "n_permutations": 9}, "leave dim"),
        (MODEL, [1, -1], {"alpha": 5}, "alpha"),
        (MODEL, [1, -1], {"dimension": "other"}, "dimension"),
    ],
)
def test_bad_input(model, signs, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        drift_test(model, planted(signs), **options)
