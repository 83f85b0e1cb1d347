"""The headline qualities, on one seed; benchmarks/ has the full protocols."""

import json

import pytest
from sklearn.metrics import roc_auc_score

from skprior import Corpus, PriorBernoulliEmbedding
from skprior.metrics import dimension_accuracy

pytestmark = pytest.mark.filterwarnings("ignore:Not in the vocabulary")


@pytest.fixture(scope="module")
def words(data_folder):
    return json.loads((data_folder / "words.json").read_text(encoding="utf-8"))


def test_two_named_dimensions_on_imdb(load_data, words):
    reviews = load_data("imdb_train")
    corpus = Corpus.from_texts(review["text"] for review in reviews)
    model = PriorBernoulliEmbedding(
        anchors=words["anchors"], max_features=10_000, random_state=0
    )
    positions = model.fit_transform(corpus)[:, -2]
    assert roc_auc_score([review["label"] for review in reviews], positions) > 0.825
    for name, least in (("sentiment", 0.86), ("gender", 0.9)):
        assert (
            dimension_accuracy(model, **words["held_out"][name], dimension=name) > least
        )


@pytest.mark.parametrize("kind", ["time", "category"])
def test_planted_changes_are_followed_and_found(load_data, kind):
    load_data("sotu"), load_data("word_ratings")
    found = pytest.importorskip("benchmarks.slices").find_planted(kind, seed=0)
    assert min(found["r"], found["r, brief"]) > 0.72
    assert 0.6 < found["size"] < 1.25
    assert found["lasting found"] >= 0.4
    assert 0.04 < found["shuffled: p < .05"] < 0.06
    assert found["shuffled: found"] <= 1
