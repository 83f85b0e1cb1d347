import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks._speeches import Language, separate_speakers, terms_of_office
from skprior import (
    CategoricalPriorEmbedding,
    Corpus,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from skprior._embedding.access import fitted_words
from skprior.inspection import _profiles, drift_test, usage_change, usage_words
from skprior.inspection._cells import Cells, Values
from skprior.plot import UsageDisplay

SMALL = {"n_components": 12, "max_iter": 3, "subsample": None, "random_state": 0}
N = 2400
LATE = np.arange(N) >= N // 2


def write(is_moved, seed=0):
    """Write on four topics. Where a row is moved, "mouse" is on b and not a, "boom" is
    commoner, "novel" appears, and topic c has grown."""
    rng, texts = np.random.default_rng(seed), []
    for moved in is_moved:
        topic = "abcd"[rng.choice(4, p=[0.2, 0.2, 0.4, 0.2] if moved else None)]
        words = [f"{topic}{i}" for i in rng.integers(25, size=12)]
        if topic == "ab"[int(moved)] and rng.random() < 0.4:
            words[6] = "mouse"
        if topic == "d":
            words = ["boom" if rng.random() < 0.01 + 0.1 * moved else w for w in words]
        if moved and rng.random() < 0.02:
            words[0] = "novel"
        texts.append(" ".join(words).capitalize() + ".")
    return texts


TEXTS = write(LATE)


@pytest.fixture(scope="module")
def model():
    return PriorBernoulliEmbedding(**SMALL).fit(TEXTS)


def by_word(*args, **options):
    return pd.DataFrame(usage_change(*args, **options)).set_index("word")


def test_the_kernel_matches_its_twin(model, simd):
    documents = [
        *Corpus.from_texts([*TEXTS[:60], " ".join(TEXTS[60:70])]),
        *(["a1"], [], ["a1", "a1", "unknown", "a2", "b3", "a2"], ["b3", "unknown"]),
    ]
    cells = Cells.deal(
        Values(np.arange(3), np.arange(65) % 3, False), np.arange(65) // 4, 0
    )
    profiles = _profiles.ContextProfiles(
        fitted_words(model), Corpus.from_texts(documents), cells
    )
    targets = [(("a1",),), (("a2", "b3"), ("a1",)), (("unknown",),), (("a2", "no"),)]
    found = profiles.collect(targets)
    sums, counts, totals = (np.zeros_like(each) for each in found)
    for target, runs in enumerate(targets):
        for words, cell in zip(documents, cells.of_document, strict=True):
            for at, run in ((at, run) for at in range(len(words)) for run in runs):
                if tuple(words[at : at + len(run)]) != run:
                    continue
                sides = words[:at][::-1][:10], words[at + len(run) :][:10]
                use = sum(
                    profiles.vectors[model.vocabulary_[word]] / np.sqrt(step)
                    for side in sides
                    for step, word in enumerate(side, 1)
                    if word in model.vocabulary_ and word != run[0]
                )
                totals[target] += 1
                if np.any(use):
                    sums[target, cell] += use / np.linalg.norm(use)
                    counts[target, cell] += 1
    assert totals[0] > counts[0].sum() > 0
    assert_allclose(found.sums, sums, atol=1e-5)
    assert_array_equal(found.counts, counts)
    assert_array_equal(found.totals, totals)


def test_a_new_meaning_is_a_change_and_a_new_frequency_is_none(model):
    table = by_word(model, TEXTS, LATE)
    assert list(table) == ["count", "change", "pvalue", "qvalue", "significant"]
    assert table.index[0] == "mouse"
    assert table["change"].is_monotonic_decreasing
    assert table["count"]["mouse"] == sum("mouse" in text for text in TEXTS)
    assert table["change"]["mouse"] > 0.8
    assert table["change"].drop("mouse").abs().max() < 0.05
    assert table["pvalue"]["mouse"] < 1e-9
    assert table["pvalue"].filter(regex="^boom|^c").min() > 0.001
    assert "novel" not in table.index


def test_a_shift_of_all_words_is_no_change_of_any(model):
    texts = [
        text + " boom boom" * int(late) for text, late in zip(TEXTS, LATE, strict=True)
    ]
    table = by_word(model, texts, LATE).drop(["boom", "mouse"])
    assert table["change"].median() < 0.02


def test_a_word_gets_the_same_result_alone_in_batches_and_on_threads(
    model, monkeypatch
):
    monkeypatch.setattr(_profiles, "_REFERENCE_WORDS", 20)
    whole = by_word(model, TEXTS, LATE)[["count", "change", "pvalue"]]
    monkeypatch.setattr(_profiles, "_FLOATS_AT_ONCE", 64 * 16 * 25)
    monkeypatch.setattr(model, "n_jobs", 2)
    for words in None, ["mouse", "a3"]:
        part = by_word(model, TEXTS, LATE, words=words)[list(whole)]
        assert_allclose(part, whole.loc[part.index], rtol=1e-3, atol=1e-6)


def test_wildcards_phrases_and_unknown_words(model):
    forms = ["rat", "rats"]
    texts = [t.replace("mouse", f"big {forms[i % 2]}") for i, t in enumerate(TEXTS)]
    words = ["rat*", "Big rat", "rats", "novel", "nope"]
    with pytest.warns(UserWarning, match="Not found.*'nope'.*on one side: 'novel'"):
        table = by_word(model, texts, LATE, words=words)
    counts = table["count"]
    assert counts["rat*"] == counts["Big rat"] + counts["rats"] > 150
    assert table["significant"].tolist() == [True] * 3 + [False] * 2
    assert table["change"][["novel", "nope"]].isna().all()


@pytest.mark.parametrize(
    ("values", "step"),
    [
        (["8", "9", "10", "11"], ("9", "10")),
        (np.arange("2001", "2007", dtype="M8[Y]"), np.array(["2003", "2004"], "M8[Y]")),
        (pd.Categorical(list("zyxw"), list("zyxw"), ordered=True), ("y", "x")),
    ],
)
def test_the_largest_step_in_time(model, values, step):
    by = pd.Series(values).repeat(N // len(values)).array
    table = usage_change(model, TEXTS, by)
    assert table["word"][0] == "mouse"
    assert (table["step_from"][0], table["step_to"][0]) == tuple(step)


@pytest.mark.parametrize("n_values", [300, N])
def test_hundreds_of_times_bracket_the_step(model, n_values):
    table = usage_change(model, TEXTS, np.arange(N) * n_values // N)
    assert (table["word"][0], table["significant"][0]) == ("mouse", True)
    first, last = table["step_from"][0], table["step_to"][0]
    assert first < n_values / 2 <= last < first + n_values / 12


@pytest.mark.parametrize("n_values", [3, 150])
def test_the_category_that_stands_apart(model, n_values):
    codes = np.arange(N) % n_values
    texts = write(codes % 3 == 1)
    table = usage_change(model, texts, [f"p{code}" for code in codes], words=["mouse"])
    assert table["pvalue"][0] < 1e-4
    assert int(table["step_to"][0][1:]) % 3 == 1 != int(table["step_from"][0][1:]) % 3


def test_a_category_of_one_group_is_named_and_takes_no_step(model):
    groups = np.arange(N) * 12 // N
    by = np.array(list("aaaaabbbbbbc"))[groups]
    with pytest.warns(UserWarning, match="leaves out 'c'"):
        table = usage_change(model, write(by == "c"), by, groups=groups)
    assert {*table["step_from"], *table["step_to"]} == {"a", "b"}


def test_a_whole_vector_that_cannot_be_tested_says_so():
    X = list(zip(TEXTS, LATE.astype(int).tolist(), strict=True))
    test = partial(drift_test, DynamicPriorEmbedding(**SMALL), X, whole_vector=True)
    with pytest.warns(UserWarning, match="Not tested.*: 'novel'"):
        table = test(words=["mouse", "novel"])
    assert table["pvalue"][0] < 1e-9
    assert table["pvalue"][1] == 1
    with pytest.raises(ValueError, match="too few documents or groups"):
        test(groups=np.arange(N) % 3)


def test_very_unequal_sides(model):
    few = np.arange(3 * N) % 40 == 0
    table = by_word(model, write(few), few)
    assert table.index[table["significant"]][0] == "mouse"
    assert table["pvalue"].filter(regex="^boom|^c").min() > 0.001


@pytest.mark.parametrize(
    "plan", [separate_speakers((10, 16), (14, 10)), terms_of_office(24, 4, 2, 8)]
)
def test_the_habits_of_speakers_are_no_change(plan):
    language, model, grouped, naive = Language(80, n_slices=2, plan=plan), None, [], []
    for seed in range(15):
        pairs, speakers = language.sample(seed)
        texts, by = (list(column) for column in zip(*pairs, strict=True))
        model = model or PriorBernoulliEmbedding(**SMALL).fit(texts)
        grouped += [*usage_change(model, texts, by, groups=speakers)["pvalue"]]
        naive += [*usage_change(model, texts, by)["pvalue"]]
    assert 0.03 < np.mean(np.less(grouped, 0.05)) < 0.07 < np.mean(np.less(naive, 0.05))


def test_groups_that_span_values_still_show_a_change(model):
    table = by_word(model, TEXTS, LATE, groups=np.arange(N) % 100)
    assert table["qvalue"]["mouse"] < 1e-6


@pytest.mark.parametrize("kind", [DynamicPriorEmbedding, CategoricalPriorEmbedding])
def test_a_model_with_slices_takes_text_with_or_without_them(kind):
    pairs = list(zip(TEXTS, LATE.astype(int).tolist(), strict=True))
    model = kind(**SMALL).fit(pairs)
    frame = pd.DataFrame(pairs, columns=["text", "time"]).assign(
        era=np.where(LATE, "b", "a")
    )
    frame["category"] = frame["time"]
    expected = by_word(model, TEXTS, frame["era"])
    assert expected.index[0] == "mouse"
    for X in pairs, iter(pairs), Corpus.from_texts(TEXTS):
        pd.testing.assert_frame_equal(by_word(model, X, frame["era"]), expected)
    for X in frame, frame[["text", "era"]]:
        pd.testing.assert_frame_equal(by_word(model, X, "era"), expected)


def test_text_passes_the_earlier_steps_of_a_pipeline(model):
    frame = pd.DataFrame({"mirrored": [text[::-1] for text in TEXTS], "late": LATE})
    restore = FunctionTransformer(lambda X: [text[::-1] for text in X["mirrored"]])
    found = by_word(make_pipeline(restore, model), frame, "late")
    pd.testing.assert_frame_equal(found, by_word(model, TEXTS, LATE))


def test_memory_does_not_grow_with_the_tokens(model):
    def peak(repeats):
        corpus = Corpus.from_texts([text * repeats for text in TEXTS])
        tracemalloc.start()
        usage_change(model, corpus, LATE)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(20) < 1.1 * peak(2)


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        ([1] * N, {}, "only one value"),
        ([1, 2], {}, "2 entries for 2,400"),
        ([None] * N, {}, "missing in row 0"),
        (LATE, {"groups": LATE}, "too few documents or groups"),
        ([f"p{i}" for i in range(N)], {}, "too few documents or groups"),
        (LATE, {"min_count": 10**6}, "Lower min_count"),
        (LATE, {"words": []}, "words is empty"),
        (LATE, {"words": [3]}, "must be a string"),
    ],
)
def test_bad_input(model, by, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        usage_change(model, TEXTS, by, **options)


def test_the_words_and_passages_that_set_each_use_apart(model):
    by = np.where(LATE, 2000, 1950)
    by[[row for row, text in enumerate(TEXTS) if "mouse" not in text][:5]] = 1900
    table = usage_words(model, TEXTS, by, "Mouse", n=4)
    assert table["by"].tolist() == [1900, 1950, 2000]
    initials = ["".join(w[:1] for w in words.split(", ")) for words in table["words"]]
    assert initials == ["", "aaaa", "bbbb"]
    assert table["document"][0] == -1
    for row in 1, 2:
        assert table["passage"][row] == TEXTS[table["document"][row]]
        assert by[table["document"][row]] == table["by"][row]
    overall = by_word(model, TEXTS, LATE).loc["mouse"]
    assert table["count"].sum() == overall["count"]
    assert_allclose(table["change"], [np.nan, 0, overall["change"]], rtol=0.05)

    display = UsageDisplay.from_estimator(model, TEXTS, by, "Mouse", n=4)
    assert [text.get_text() for text in display.texts_] == table["words"].tolist()
    assert_allclose(display.scatter_.get_offsets()[1:, 0], table["change"][1:])
    assert display.ax_.get_xlabel().endswith("from 1950")


def test_words_of_which_nothing_can_be_said(model):
    with pytest.raises(ValueError, match="'nope' is not in the documents"):
        usage_words(model, TEXTS, LATE, "nope")
    with pytest.warns(UserWarning, match="occurs at one value"):
        table = usage_words(model, TEXTS, LATE, "novel")
    assert table["words"].tolist() == ["", ""]
    assert table["passage"][1].startswith("Novel")
    with pytest.raises(ValueError, match="too many for one figure"):
        UsageDisplay.from_estimator(model, TEXTS, np.arange(N) % 61, "mouse")


def test_the_limit_on_categories_is_stated_and_true(model):
    def change(n_categories):
        by = pd.Categorical(np.arange(2 * n_categories) // 2)
        return usage_change(model, ["a1 a2 b3"] * len(by), by, words="a1", alpha=0.1)

    with pytest.raises(ValueError, match="2,049 values, and at most 2,048"):
        change(2049)
    cells = Cells.deal(
        Values(np.arange(2048), np.arange(8192) // 4, False), np.arange(8192), 0
    )
    assert len(cells) == 4096
