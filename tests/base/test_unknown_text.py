"""New text whose words the model mostly lacks."""

import pytest

from skprior import (
    CategoricalPriorEmbedding,
    DynamicPriorEmbedding,
    GlobalPVDBOW,
    PriorBernoulliEmbedding,
)

pytestmark = pytest.mark.filterwarnings("error")

TEXTS = ["an apple is good", "an eel is bad"] * 10
STRANGE = "an atrocious abhorrent vile disgrace"


@pytest.mark.parametrize(
    "cls",
    [
        PriorBernoulliEmbedding,
        DynamicPriorEmbedding,
        CategoricalPriorEmbedding,
        GlobalPVDBOW,
    ],
)
def test_text_of_mostly_unknown_words_gets_a_warning(cls):
    def given(texts):
        is_sliced = cls in (DynamicPriorEmbedding, CategoricalPriorEmbedding)
        return [(text, 2000) for text in texts] if is_sliced else texts

    model = cls(2, max_iter=1).fit(given(TEXTS))
    for texts in [STRANGE], [STRANGE] * 300 + TEXTS * 20:
        with pytest.warns(UserWarning, match="most words are not in the vocabulary"):
            model.transform(given(texts))
    model.transform(given([STRANGE, *TEXTS]))
    model.transform(given(["", "a pear is good"]))


def test_stop_words_do_not_count_as_unknown():
    model = PriorBernoulliEmbedding(2, max_iter=1, stop_words="english").fit(TEXTS)
    model.transform(["it is what it is, and it is an apple"])
    with pytest.warns(UserWarning, match="most words"):
        model.transform([f"it is {STRANGE}"])
