"""Pretrained vectors in GlobalPVDBOW."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import skprior
from skprior import GlobalPVDBOW
from skprior._document import blending

GENERATOR = np.random.default_rng(0)
# Each text has a word of its own, whose class only the pretrained vectors know.
LABELS = np.arange(200) % 2
TEXTS = [
    f"rare{i} w{GENERATOR.integers(9)} w{GENERATOR.integers(9)}" for i in range(200)
]
TABLE = {
    f"rare{i}": (2 * label - 1) * np.ones(20) + GENERATOR.standard_normal(20)
    for i, label in enumerate(LABELS)
}


def model(pretrained, n_components=8, **params):
    return GlobalPVDBOW(
        n_components, pretrained=pretrained, max_iter=3, random_state=0, **params
    )


def held_out_accuracy(rows):
    classifier = LogisticRegression().fit(rows[:100], LABELS[:100])
    return classifier.score(rows[100:], LABELS[100:])


@pytest.mark.parametrize("n_components", [2, 50])
def test_they_bring_what_the_corpus_cannot_know(n_components):
    rows = model(TABLE, n_components).fit_transform(TEXTS)
    assert rows.shape == (200, n_components)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    assert held_out_accuracy(rows) > 0.95
    assert held_out_accuracy(model(None, n_components).fit_transform(TEXTS)) < 0.7


def test_every_form_and_scale_gives_the_same_rows():
    rows = model(TABLE).fit_transform(TEXTS)
    for source in (
        pd.DataFrame(TABLE).T,
        {word: 64 * vector for word, vector in TABLE.items()},
        lambda words: np.array([TABLE.get(word, np.zeros(20)) for word in words]),
    ):
        assert_array_equal(model(source).fit_transform(TEXTS), rows)


def test_only_fit_reads_them(tmp_path):
    fitted = model({**TABLE, "elsewhere": np.ones(20)}).fit(TEXTS)
    rows = fitted.transform(TEXTS)
    skprior.save(fitted, tmp_path / "model")
    loaded = skprior.load(tmp_path / "model")
    assert_array_equal(loaded.transform(TEXTS), rows)
    assert_array_equal(loaded.fit_transform(TEXTS), rows)
    assert_array_equal(fitted.set_params(pretrained=None).transform(TEXTS), rows)
    assert not fitted.transform(["", "elsewhere"]).any()


def test_words_that_they_lack_keep_their_own_vectors():
    rows = model({"w1": [1.0]}).fit(TEXTS).transform(["w1", "w2", "w3"])
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    assert np.abs(rows[1] - rows[2]).max() > 0.1


def test_refusals():
    with pytest.raises(ValueError, match="no word in common"):
        model({"elsewhere": [1.0]}).fit(TEXTS)
    with pytest.raises(ValueError, match="optimize"):
        model(TABLE, inference="optimize").fit(TEXTS)
    with pytest.raises(ValueError, match="optimize"):
        model(TABLE).fit(TEXTS).set_params(inference="optimize").transform(TEXTS)


def test_folding_keeps_the_products_of_rows():
    rows = np.random.default_rng(0).normal(1, 1, (30, 9000)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    folded = blending.fold_columns(rows, 2048)
    assert folded.shape == (30, 2048)
    assert_allclose(folded @ folded.T, rows @ rows.T, atol=0.1)


def test_very_wide_vectors_are_folded_and_still_tell(monkeypatch):
    monkeypatch.setattr(blending, "_WIDEST", 64)
    wide = {word: np.tile(vector, 1500) for word, vector in TABLE.items()}
    assert held_out_accuracy(model(wide).fit_transform(TEXTS)) > 0.95
