"""The headline qualities, on one seed; benchmarks/ has the full protocols."""

import json

import numpy as np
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


def test_a_planted_change_is_found_and_a_control_is_not(load_data, words):
    experiment = pytest.importorskip("benchmarks.dynamic_quality")
    documents = Corpus.from_texts(review["text"] for review in load_data("imdb_train"))
    found = experiment.find_planted_change(experiment.plant(list(documents)), words)
    path = found["trajectory"]
    assert path[:5].min() > 0.4 > path[5] > path[6:].max()
    assert path[7:].max() < 0
    assert np.diff(path).argmin() == 4
    assert found["rank of the planted word"] <= 3
    assert found["rank of the control word"] > 50
    assert (
        found["median count of the top 50"] > 0.8 * found["median count of all words"]
    )
    assert found["accuracy by slice"].min() > found["static accuracy"] - 0.03
