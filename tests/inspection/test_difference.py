import numpy as np
import pandas as pd
import pytest

from benchmarks._speeches import Language, separate_speakers
from skprior import CategoricalPriorEmbedding, DynamicPriorEmbedding
from skprior.inspection import difference_test


def language(*categories):
    plan = separate_speakers(*categories)
    return Language(
        60,
        length=30,
        n_slices=len(categories),
        plan=plan,
        is_categorical=True,
    )


@pytest.mark.parametrize("whole_vector", [False, True])
def test_a_word_with_another_meaning_in_each_category_comes_first(whole_vector):
    quiet, rng = language((60, 4), (40, 4)), np.random.default_rng(0)
    X, speakers = quiet.sample(0)
    poles = list(quiet.anchors["mood"].values())
    for words, category in X:
        for at, word in enumerate(words):
            if word in poles[category] and rng.random() < 0.2:
                words[at] = "turncoat"
    frame = pd.DataFrame(X, columns=["text", "category"]).assign(speaker=speakers)
    model = quiet.model(0, text_column="text")
    table = difference_test(model, frame, groups="speaker", whole_vector=whole_vector)
    assert table["word"][table["significant"]][:1].tolist() == ["turncoat"]
    assert table["significant"].sum() <= 3
    gaps = dict(
        model.fit(frame, groups="speaker").most_different(
            n=60, whole_vector=whole_vector
        )
    )
    assert table["change"][0] == pytest.approx(gaps[table["word"][0]], rel=1e-4)


@pytest.mark.parametrize("whole_vector", [False, True])
def test_a_few_prolific_speakers_do_not_look_like_a_category(whole_vector):
    quiet, pvalues = language((3, 60), (20, 6)), []
    for seed in range(8):
        X, speakers = quiet.sample(seed)
        options = {"groups": speakers, "whole_vector": whole_vector}
        model = quiet.model(seed, n_views=1)
        pvalues += [difference_test(model, X, **options)["pvalue"]]
    assert np.mean(np.concatenate(pvalues) <= 0.05) < 0.07


@pytest.mark.parametrize(
    ("model", "categories", "message"),
    [
        (DynamicPriorEmbedding(), [1, 2], "needs a CategoricalPriorEmbedding"),
        (CategoricalPriorEmbedding(2, min_count=1), "aaa", "one slice"),
        (CategoricalPriorEmbedding(2, min_count=1), "abc", "only reorder"),
        (CategoricalPriorEmbedding(2, vectors="context"), "aab", "vectors='word'"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_bad_input(model, categories, message):
    X = [("a good day and a bad night", category) for category in categories]
    with pytest.raises((ValueError, TypeError), match=message):
        difference_test(model, X, whole_vector=True)
