"""Rankings across and within slices, which frequency and absent words must not sway."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from benchmarks._speeches import Language
from skprior import CategoricalPriorEmbedding, DynamicPriorEmbedding
from skprior._embedding.slices.categories import widest_gaps
from tests.estimators import ANCHORS, two_topics

KINDS = {"time": DynamicPriorEmbedding, "category": CategoricalPriorEmbedding}


@pytest.mark.parametrize("kind", KINDS)
def test_a_word_leads_by_moving_more_than_its_frequency_explains(kind):
    language = Language(600, n_slices=2, is_categorical=kind == "category")
    model = language.model(0, n_views=1, max_iter=1).fit(language.sample(0)[0])
    counts, vectors = model.word_counts_, model.word_vectors_
    noise = np.random.default_rng(0).normal(size=vectors.shape[1:])
    noise[200] = 5
    vectors[1] = vectors[0] + noise * counts[:, None] / 1000
    if kind == "time":
        along, whole = model.most_changed(n=600), model.most_drifted(600)
        assert (np.diff([value for _, value in whole]) <= 0).all()
    else:
        along = model.most_different(n=600)
        whole = model.most_different(n=600, whole_vector=True)
    for ranking in along, whole:
        rows = [model.vocabulary_[word] for word, _ in ranking]
        assert rows[0] == 200
        assert abs(spearmanr(range(len(rows)), counts[rows])[0]) < 0.15
    assert along[0][1] == pytest.approx(np.diff(vectors[:, 200, -1])[0])


@pytest.mark.parametrize("kind", KINDS)
def test_a_slice_offers_only_its_own_words(kind):
    X = [(text, row % 2) for row, text in enumerate(two_topics()[0])]
    X += [("good solar sun", 1)] * 6
    model = KINDS[kind](4, anchors=ANCHORS, max_iter=1, random_state=0).fit(X)
    model._auto_min_count = 0  # as in a model of the first release
    for query in (
        (lambda **at: model.most_similar("sun", 99, **at)),
        (lambda **at: model.top_words(n=99, **at)),
    ):
        early, late = (set(dict(query(**{kind: value}))) for value in (0, 1))
        assert late - early == {"solar"}
        assert set(dict(query())) == late
    with pytest.warns(UserWarning, match=f"'solar' does not occur at this {kind}"):
        model.most_similar("solar", **{kind: 0})


@pytest.mark.parametrize("n_categories", [1, 2, 60, 300])
def test_the_widest_gap_is_that_of_all_pairs(n_categories):
    vectors = np.random.default_rng(0).normal(size=(n_categories, 20, 8))
    expected = [pdist(vectors[:, word]).max(initial=0) for word in range(20)]
    assert_allclose(widest_gaps(vectors.astype(np.float32)), expected, rtol=1e-5)
