"""ConceptClassifier on documents whose classes are planted."""

import pickle
import zipfile
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import cross_val_score

import skprior
from skprior.inspection import contexts
from tests.concept.planted import FILLERS, words_model
from tests.estimators import count_letters

WORDS = {
    "arts": ["opera", "poem", "stage", "canvas", "violin", "sonnet"],
    "money": ["market", "profit", "bank", "shares", "budget", "loan"],
    "sport": ["game", "coach", "goal", "league", "referee", "pitch"],
}
CODEBOOK = {name: words[:2] for name, words in WORDS.items()}


def planted(n, seed=0, purity=0.8, **shares):
    """Give texts with four topical words, which are their class's by ``purity``."""
    rng, shares = np.random.default_rng(seed), shares or dict.fromkeys(WORDS, 1)
    names, odds = list(shares), np.array(list(shares.values()))
    y, texts = rng.choice(names, n, p=odds / odds.sum()), []
    for name in y:
        topics = np.where(rng.random(4) < purity, name, rng.choice(names, 4))
        words = [*(rng.choice(WORDS[t]) for t in topics), *rng.choice(FILLERS, 4)]
        texts.append(" ".join(rng.permutation(words)))
    return texts, y


def classifier(anchors=CODEBOOK, **parameters):
    quick = {"embedding": words_model(), "warm_start": True, "random_state": 0}
    return skprior.ConceptClassifier(anchors, **{**quick, **parameters})


def first(y, n):
    return np.where(np.arange(len(y)) < n, y, None)


TEXTS, Y = planted(400)
NEW, NEW_Y = planted(600, seed=1)


@pytest.fixture(scope="module")
def warm():
    return classifier().fit(TEXTS)


@pytest.mark.parametrize(
    ("anchors", "n_labels"), [(CODEBOOK, 0), (CODEBOOK, 1), (CODEBOOK, 30), (None, 90)]
)
def test_anchors_or_labels_or_both_find_the_classes(anchors, n_labels):
    model = classifier(anchors).fit(TEXTS, first(Y, n_labels) if n_labels else None)
    assert model.classes_.tolist() == list(WORDS)
    assert model.score(NEW, NEW_Y) == np.mean(model.predict(NEW) == NEW_Y) > 0.87
    chances = model.predict_proba(NEW)
    odds = np.exp(model.decision_function(NEW))
    assert_allclose(chances, odds / odds.sum(axis=1, keepdims=True))
    assert model.validation_["count"].sum() == n_labels
    assert set(model.top_words("sport", 4)["word"]) <= set(WORDS["sport"])


@pytest.mark.parametrize("shares", [{}, {"arts": 1, "sport": 1}], ids=["three", "two"])
def test_probabilities_are_calibrated(shares):
    (texts, y), (new, truth) = (planted(n, n, 0.4, **shares) for n in (600, 1500))
    model = classifier({name: CODEBOOK[name] for name in set(y)})
    chances = model.fit(texts, first(y, 300)).predict_proba(new)
    is_right = model.predict(new) == truth
    for half in np.array_split(np.argsort(chances.max(axis=1)), 2):
        confidence = chances[half].max(axis=1).mean()
        assert confidence == pytest.approx(is_right[half].mean(), abs=0.06)


@pytest.mark.parametrize("n_labels", [0, 110])
@pytest.mark.parametrize("rare", ["arts", "sport"])
def test_a_class_that_is_ten_times_rarer_stays_rare(rare, n_labels):
    shares = {"arts": 10, "sport": 10, rare: 1}
    (texts, y), (new, truth) = (planted(900, seed, **shares) for seed in (0, 1))
    model = classifier({name: CODEBOOK[name] for name in shares})
    y = first(y, n_labels) if n_labels else None
    is_found = model.fit(texts, y).predict(new) == rare
    assert 0.05 < is_found.mean() < 0.15
    assert is_found[truth == rare].mean() > 0.7
    model.set_params(class_weight="balanced").fit(texts, y)
    assert np.mean(model.predict(new) == rare) > is_found.mean()


def test_commoner_anchors_do_not_make_a_commoner_class():
    texts, y = planted(600, purity=0.95, arts=1, sport=1)
    model = classifier({"arts": WORDS["arts"][:4], "sport": ["game"]}).fit(texts)
    assert model.score(texts, y) > 0.93


@pytest.mark.parametrize("n_labels", [0, 60])
def test_class_weight_multiplies_the_odds(n_labels):
    model, y = classifier(), first(Y, n_labels) if n_labels else None
    odds = model.fit(TEXTS, y).predict_proba(NEW) * [1, 5, 1]
    model.set_params(class_weight={"money": 5}).fit(TEXTS, y)
    assert_allclose(model.predict_proba(NEW), odds / odds.sum(axis=1, keepdims=True))


def test_a_class_may_have_only_anchors_or_only_labels(warm):
    is_coded = (Y != "sport") & (np.arange(len(Y)) < 150)
    warm.fit(TEXTS, np.where(is_coded, Y, None))
    assert warm.score(NEW, NEW_Y) > 0.85
    assert warm.validation_["count"][2] == 0
    apart = classifier().fit(
        np.array(TEXTS)[is_coded], Y[is_coded], unlabeled=np.array(TEXTS)[~is_coded]
    )
    assert apart.score(NEW, NEW_Y) > 0.85
    assert apart.scores_.shape == (is_coded.sum(), 3)
    for anchors in {"arts": ["opera"]}, {"arts": ["opera"], "sport": ["game"]}:
        assert classifier(anchors).fit(TEXTS, first(Y, 90)).score(NEW, NEW_Y) > 0.85


def test_a_lone_class_with_anchors_is_set_against_a_class_with_labels():
    model = classifier({"sport": CODEBOOK["sport"]})
    model.fit(TEXTS, first(np.where(Y == "sport", None, "other"), 60))
    assert model.score(NEW, np.where(NEW_Y == "sport", "sport", "other")) > 0.85


def test_the_first_labels_may_all_be_of_one_pole():
    texts, y = planted(200, arts=1, sport=1)
    poles = {"positive": CODEBOOK["sport"], "negative": CODEBOOK["arts"]}
    model = classifier({"tone": poles})
    model.fit(texts, first(np.where(y == "sport", "positive", None), 8))
    assert model.score(texts, np.where(y == "sport", "positive", "negative")) > 0.9


@pytest.mark.parametrize("keys", [[0, 1], [False, True], ["0", "1"]], ids=repr)
def test_zero_and_one_are_false_and_true(keys):
    texts, y = planted(200, arts=1, sport=1)
    words = CODEBOOK["arts"], CODEBOOK["sport"]
    named = classifier(dict(zip(["arts", "sport"], words, strict=True)))
    expected = named.fit(texts, first(y, 6)).scores_
    model = classifier(dict(zip(keys, words, strict=True)))
    for kind in bool, int, float:
        model.fit(texts, first((y == "sport").astype(kind), 6))
        assert_allclose(model.scores_, expected, atol=1e-5)
        assert not set(model.top_words(1, 20)["word"]) & set(words[1])


@pytest.mark.parametrize("codes", [(0, 1), (False, True), (-1, 1), (1, 2)], ids=repr)
def test_the_positive_pole_is_the_larger_number(codes):
    texts, y = planted(200, arts=1, sport=1)
    model = classifier({"positive": CODEBOOK["sport"], "negative": CODEBOOK["arts"]})
    names = np.where(y == "sport", "positive", "negative")
    expected = model.fit(texts, first(names, 6)).scores_
    model.fit(texts, first(np.where(y == "sport", codes[1], codes[0]), 6))
    assert_allclose(model.scores_, expected, atol=1e-5)
    turned = np.where(y == "sport", *codes)
    assert model.fit(texts, first(turned, 64)).score(texts[64:], turned[64:]) > 0.9


def test_one_class_of_anchors_goes_with_yes_or_no():
    model = classifier({"sport": CODEBOOK["sport"]}).fit(TEXTS, first(Y == "sport", 40))
    assert model.score(NEW, NEW_Y == "sport") > 0.9


def test_labels_outweigh_a_codebook_that_misleads():
    swapped = dict(zip(["money", "sport", "arts"], CODEBOOK.values(), strict=True))
    assert classifier(swapped).fit(TEXTS, first(Y, 90)).score(NEW, NEW_Y) > 0.85


@pytest.mark.parametrize("keys", [[0, 1, 2], ["0", "1", "2"]])
def test_numbers_name_classes_even_where_gaps_have_made_them_floats(keys):
    y = np.where(np.arange(len(Y)) < 12, np.unique(Y, return_inverse=True)[1], np.nan)
    model = classifier(dict(zip(keys, CODEBOOK.values(), strict=True))).fit(TEXTS, y)
    assert model.score(NEW, np.unique(NEW_Y, return_inverse=True)[1]) > 0.87


def test_poles_are_classes_and_neutral_is_one_too():
    poles = dict(
        zip(["negative", "neutral", "positive"], CODEBOOK.values(), strict=True)
    )
    names = np.array(list(poles))[np.unique(NEW_Y, return_inverse=True)[1]]
    for encoder in None, count_letters:
        assert classifier(poles, encoder=encoder).fit(TEXTS).score(NEW, names) > 0.75


def test_several_labels_a_row():
    def tag(texts):
        found = {
            n: [bool(set(t.split()) & set(w)) for t in texts] for n, w in WORDS.items()
        }
        return pd.DataFrame(found).astype(float)

    y = tag(TEXTS)
    y[300:] = np.nan
    model = classifier().fit(TEXTS, y)
    assert np.mean(model.predict(NEW) == tag(NEW).to_numpy()) > 0.9
    assert (
        model.score(NEW, tag(NEW))
        == (model.predict(NEW) == tag(NEW)).all(axis=1).mean()
    )
    assert_array_equal(model.validation_["count"], y.sum())
    total = model.explain(NEW[0], "money")["contribution"].sum()
    assert total == pytest.approx(model.decision_function(NEW[:1])[0, 1])

    # Columns go by name where both sides have names, and else by place.
    truth, backwards = tag(NEW), list(WORDS)[::-1]
    expected = model.score(NEW, truth)
    assert model.score(NEW, truth[backwards]) == expected
    assert model.score(NEW, truth.to_numpy()) == expected
    with pytest.raises(ValueError, match=r"y has 'law', 'money'.*fit had 'arts'"):
        model.score(NEW, truth.rename(columns={"arts": "law"}))
    model.fit(TEXTS, y[backwards].to_numpy())
    assert np.mean(model.predict(NEW) == truth[backwards].to_numpy()) > 0.9


@pytest.mark.filterwarnings("ignore:y has no coded", "ignore:Anchors not used")
def test_an_empty_matrix_gives_several_labels_from_anchors_alone():
    y = pd.DataFrame(np.nan, range(len(Y)), list(WORDS))
    model = classifier().fit(TEXTS, y, groups=np.arange(len(Y)) // 4)
    assert model.predict(["opera poem coach game"]).tolist() == [[1, 0, 1]]
    with pytest.raises(ValueError, match="nor an anchor in the text: 'law'"):
        classifier({**CODEBOOK, "law": ["judge"]}).fit(TEXTS, y.assign(law=np.nan))


def test_numbers_are_not_scored_against_names(warm):
    with pytest.raises(ValueError, match="y has '0', '1', and the fit had 'arts'"):
        warm.score(NEW[:2], [0, 1])
    assert warm.score(NEW[:2], ["law", "law"]) == 0


@pytest.mark.parametrize("y", [["Arts", "Arts"], ["arts", "sports"], ["a", "b"]])
def test_classes_of_another_spelling_are_not_scored_as_errors(warm, y):
    with pytest.raises(ValueError, match="Spell them alike"):
        warm.score(NEW[:2], y)


def test_a_codebook_may_tell_classes_apart_by_their_capitals():
    model = classifier(dict(zip(["IT", "It", "it"], CODEBOOK.values(), strict=True)))
    expected = classifier().fit(TEXTS).scores_
    assert_allclose(model.fit(TEXTS).scores_, expected, atol=1e-5)


def test_contexts_says_what_to_pass_in_a_classifiers_place(warm):
    with pytest.raises(TypeError, match="Pass the classifier's embedding_"):
        contexts(warm, NEW, "coach")
    passages = contexts(warm.embedding_, NEW, "coach")["text"]
    assert np.mean(warm.predict(passages) == "sport") > 0.7


@pytest.mark.parametrize("n_labels", [60, 1020], ids=["exact", "iterative"])
def test_a_label_does_not_reach_its_own_probabilities(n_labels):
    texts, y = planted(n_labels + 20, purity=0.5)
    model, y = classifier(embedding=words_model(max_iter=2)), first(y, n_labels)
    before = model.fit(texts, y).scores_
    assert_allclose(model.predict_proba(texts), before, atol=1e-12)
    found = model.classes_[before.argmax(axis=1)][:n_labels]
    for name, metric in ("precision", precision_score), ("recall", recall_score):
        expected = metric(y[:n_labels].astype(str), found, average=None)
        assert_allclose(model.validation_[name], expected)
    y[5] = "arts" if y[5] != "arts" else "sport"
    after = model.fit(texts, y).scores_
    assert_allclose(after[5], before[5], rtol=1e-9)
    assert not np.allclose(after[-1], before[-1], rtol=1e-6)


def test_a_class_with_one_label_and_a_toy_corpus_are_still_predicted():
    texts, y = [*TEXTS[:60], "opera loan loan pitch"], [*Y[:60], "odd"]
    model = classifier().fit(texts, y)
    assert model.predict_proba(texts[-1:])[0, 2] > 2 * model.scores_[-1, 2]
    toy = ["red apple pie", "blue sky above"] * 20, ["food", "weather"] * 20
    assert skprior.ConceptClassifier(random_state=0).fit(*toy).score(*toy) == 1


@pytest.mark.parametrize(
    "names", [list(WORDS), ["arts", "sport"]], ids=["three", "two"]
)
def test_an_explanation_sums_to_the_predicted_classes_decision(names):
    texts, y = planted(200, **dict.fromkeys(names, 1))
    model = classifier({n: CODEBOOK[n] for n in names}, encoder=count_letters)
    model.fit(texts, first(y, 40))
    for text in "Violin and sonnet. A canvas!", texts[0], "":
        table, decision = model.explain(text), model.decision_function([text])[0]
        assert set(table["label"]) == set(model.predict([text]))
        expected = abs(decision) if len(names) == 2 else decision.max()
        assert table["contribution"].sum() == pytest.approx(expected)
    table = pd.DataFrame(model.explain("violin referee", "arts")).set_index("word")
    assert table["contribution"]["violin"] > 0 > table["contribution"]["referee"]


def test_labels_weigh_down_an_encoder_that_is_noise():
    def noise(texts):
        return [np.random.default_rng(list(t.encode())).normal(size=64) for t in texts]

    plain, noisy = (classifier(encoder=e).fit(TEXTS, Y) for e in (None, noise))
    assert noisy.score(NEW, NEW_Y) > plain.score(NEW, NEW_Y) - 0.015


def test_a_warm_fit_keeps_the_word_model_and_equals_a_fresh_one(warm):
    words = warm.fit(TEXTS, first(Y, 80)).embedding_
    assert warm.fit(TEXTS, first(Y, 20)).embedding_ is words
    assert_array_equal(warm.scores_, classifier().fit(TEXTS, first(Y, 20)).scores_)


def test_a_warm_fit_notices_what_was_changed_in_place():
    texts, more, y = TEXTS[:60], NEW[:30], first(Y[:60], 20)
    model = classifier(deepcopy(CODEBOOK), embedding=words_model(stop_words=["ban"]))
    before = model.fit(texts, y, unlabeled=more).scores_
    for change in (
        texts.reverse,
        more.pop,
        lambda: model.anchors["arts"].append("violin"),
        lambda: model.embedding.stop_words.append("bin"),
        lambda: model.set_params(random_state=1),
        lambda: model.set_params(encoder=count_letters),
    ):
        change()
        after = model.fit(texts, y, unlabeled=more).scores_
        assert_array_equal(after, clone(model).fit(texts, y, unlabeled=more).scores_)
        assert not np.array_equal(after, before)
        before = after


def test_cross_validation_can_ask_for_probabilities():
    texts, y = planted(90, arts=1, sport=1)
    model = classifier({name: CODEBOOK[name] for name in set(y)})
    assert cross_val_score(model, texts, y, cv=2, scoring="roc_auc").min() > 0.9


@pytest.mark.parametrize("kind", [skprior.ConceptClassifier, skprior.ConceptScorer])
def test_a_stored_model_holds_nothing_that_one_document_alone_has(kind, tmp_path):
    texts = [f"{TEXTS[0]} {'zelda ' * 6}leukaemia", *TEXTS[1:60]]
    model = kind(encoder=count_letters, warm_start=True, random_state=0)
    skprior.save(model.fit(texts, Y[:60] == "arts"), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = pickle.dumps(model) + b"".join(map(archive.read, archive.namelist()))
    assert b"violin" in content
    for secret in "zelda", "leukaemia", TEXTS[1]:
        assert secret.encode() not in content
        assert secret.encode("utf-32-le") not in content
    loaded = skprior.load(tmp_path / "model").set_params(encoder=count_letters)
    assert_array_equal(loaded.predict(texts + NEW), model.predict(texts + NEW))
    with pytest.raises(ValueError, match="encoder is not the fit's"):
        loaded.set_params(encoder=lambda t: count_letters(t)[:, ::-1]).predict(NEW)


@pytest.mark.filterwarnings("ignore:Anchors not used")
@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"anchors": None}, None, "needs anchors or labels"),
        ({}, np.char.upper(Y), "'arts', 'money', 'sport', and y has 'ARTS', 'MONEY'"),
        ({}, np.char.add(Y, "!"), "'arts', 'money', 'sport', and y has 'arts!'"),
        ({}, np.where(Y == "arts", "Arts", Y), "Spell them alike"),
        ({}, np.where(Y == "sport", "sports", Y), "'sports'. Spell them alike"),
        ({}, np.unique(Y, return_inverse=True)[1], "cross_val_predict and ensembles"),
        ({"anchors": {2: ["game"]}}, Y == "arts", "classes '2', and y has 'False'"),
        ({"anchors": {**CODEBOOK, "law": ["judge"]}}, Y, "nor an anchor.*: 'law'"),
        ({"anchors": {"arts": ["opera"]}}, None, "one class, 'arts'"),
        ({"anchors": None}, ["arts"] * len(Y), "one class, 'arts'"),
        ({"anchors": None}, np.linspace(0, 1, len(Y)), "continuous"),
        ({}, pd.DataFrame({"arts": Y == "arts", "b": Y > "n"}), "has no column"),
        ({"class_weight": {"law": 2}}, Y, "class_weight names 'law'"),
        ({"class_weight": {"arts": -1}}, Y, "the weight -1"),
        ({"class_weight": "even"}, Y, "class_weight must be"),
    ],
)
def test_bad_input_is_named(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        classifier(**parameters).fit(TEXTS, y)
