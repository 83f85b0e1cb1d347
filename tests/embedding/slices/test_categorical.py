import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skprior import CategoricalPriorEmbedding, Corpus, PriorBernoulliEmbedding
from tests.embedding.planted import POLES, POSITIONS, WORDS, documents

# "w10" is harsh in the first party's mouth and kind in the second's.
PARTS = [
    documents(300, seed, positions=np.where(WORDS == "w10", own, POSITIONS))
    for seed, own in enumerate([-1.5, 1.5, 0])
]
TEXTS = [text for texts, _ in PARTS for text in texts]


def pairs(names=("left", "right", "centre")):
    return list(zip(TEXTS, np.repeat(names, 300).tolist(), strict=True))


def make(**params):
    settings = {"anchors": POLES, "max_iter": 10, "sigma_c": 0.05, "random_state": 0}
    return CategoricalPriorEmbedding(10, **settings | params)


@pytest.fixture(scope="module")
def model():
    return make().fit(pairs())


def test_a_planted_difference_is_found(model):
    assert model.categories_.tolist() == ["centre", "left", "right"]
    [[centre, left, right]] = model.category_scores(["w10"])
    assert left < min(0, centre) <= max(0, centre) < right
    assert model.most_different(n=1) == [("w10", pytest.approx(right - left))]
    gap = pdist(model.word_vectors_[:, model.vocabulary_["w10"]]).max()
    assert model.most_different(n=1, whole_vector=True) == [("w10", pytest.approx(gap))]
    assert model.word_scores(["w10"], category="left") == [left]
    assert model.word_scores(["w10"]) == pytest.approx([(centre + left + right) / 3])
    assert model.category_counts_.sum(axis=1).tolist() == [9000] * 3


def test_what_the_categories_are_called_plays_no_part(model):
    renamed = make().fit(pairs([3, 1, 2]))
    assert_array_equal(renamed.word_vectors_[[1, 2, 0]], model.word_vectors_)


def test_every_form_of_input_gives_the_same_model(model):
    texts, parties = zip(*pairs(), strict=True)
    frame = pd.DataFrame({"text": map(" ".join, texts), "party": parties})
    for X in frame, Corpus.from_texts(texts, categories=parties):
        found = make(category_column="party").fit(X)
        assert_array_equal(found.word_vectors_, model.word_vectors_)


def test_an_unseen_category_gets_the_shared_vectors(model):
    X = [(TEXTS[0], name) for name in ("centre", "left", "green", "right")]
    with pytest.warns(UserWarning, match="no document of 'green'"):
        found = model.transform(X)
    assert_allclose(found[2], found[[0, 1, 3]].mean(axis=0), atol=1e-6)
    assert_array_equal(found[1], model.transform(X[1:2])[0])
    known = model.score(pairs()[:300])
    with pytest.warns(UserWarning, match="green"):
        assert known - 0.2 < model.score([(t, "green") for t in TEXTS[:300]]) < known
    with pytest.raises(ValueError, match="category must be one of 'centre'"):
        model.word_scores(["w10"], category="green")


def test_a_rare_category_stays_near_the_shared_vectors():
    model = make().fit([*pairs(), (["w20", "w21"], "tiny")])
    departures = np.abs(model.word_vectors_ - model.word_vectors_.mean(axis=0))
    assert departures[3].mean() < departures[:3].mean() / 2


def test_one_category_works_and_too_many_or_a_missing_one_are_refused():
    assert make(max_iter=1).fit(pairs(["a"] * 3)).word_vectors_.shape[0] == 1
    with pytest.raises(ValueError, match="1,200 categories"):
        make().fit([(TEXTS[0] + WORDS[:8].tolist(), i) for i in range(1200)])
    with pytest.raises(ValueError, match="row 1"):
        make().fit([(TEXTS[0], "a"), (TEXTS[1], None)])


def test_it_is_searched_in_a_pipeline():
    y = np.concatenate([moods for _, moods in PARTS]) > 0
    order = np.random.default_rng(0).permutation(len(y))
    frame = pd.DataFrame(
        [(" ".join(t), c) for t, c in pairs()], columns=["text", "category"]
    )
    pipeline = make_pipeline(make(n_views=1), LogisticRegression())
    grid = {"categoricalpriorembedding__sigma_c": [1e-3, 0.1]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(frame.iloc[order], y[order])
    assert search.best_score_ > 0.8


def test_on_manifestos_it_predicts_better_than_one_pooled_fit(load_data):
    rows = [r for r in load_data("manifestos") if r["party"] in ("Con", "Lab")]
    X = [(line, r["party"]) for r in rows for line in r["text"].split(". ")]
    train, test = [x for i, x in enumerate(X) if i % 5], X[::5]
    pooled = PriorBernoulliEmbedding(random_state=0).fit([text for text, _ in train])
    by_party = CategoricalPriorEmbedding(random_state=0).fit(train)
    assert by_party.score(test) > pooled.score([text for text, _ in test]) + 0.01
