"""Anchors, stop words and queries are spelt as the text is."""

import fnmatch
import json
import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import skprior
from skprior import Corpus, GlobalPVDBOW, PriorBernoulliEmbedding, TPDMiner
from skprior._corpus.access import tokens_of, with_tokens
from skprior._text.entries import find_entries, read_entry
from skprior._text.rules import TextRules
from skprior._text.tokens import tokenise
from skprior._text.wildcards import WordIndex
from tests.corpus.test_folder import reseal

pytestmark = pytest.mark.filterwarnings("error")

PLAIN = ["a good day", "a bad day"]
TAGS = r"#?\w+|[^\w\s]"


def fit(text, positive=(), **params):
    anchors = {"tone": {"positive": ["good", *positive], "negative": ["bad"]}}
    model = PriorBernoulliEmbedding(3, anchors=anchors, max_iter=1, random_state=0)
    return model.set_params(**params).fit([*PLAIN, text] * 5)


def counts(model):
    return dict(zip(model.vocabulary_, model.word_counts_.tolist(), strict=True))


def stem(text):
    return [word.removesuffix("ing") for word in text.split()]


def test_patterns_match_as_in_fnmatch():
    rng = random.Random(0)
    words = {"".join(rng.choices("abc", k=rng.randrange(1, 8))) for _ in range(900)}
    index = WordIndex(words)
    for _ in range(500):
        pattern = "".join(rng.choices("aabc**?", k=rng.randrange(1, 7)))
        if pattern.strip("*?"):
            expected = sorted(w for w in words if fnmatch.fnmatchcase(w, pattern))
            assert index.match(pattern) == expected


@pytest.mark.parametrize(
    ("text", "typed", "word", "params"),
    [
        ("rain, etc.", "Etc.", "etc", {}),
        ("'Twas night", "’twas", "twas", {}),
        ("the cold war", "cold_war", "cold_war", {}),
        ("well-paid work", "well-pa*", "well paid", {}),
        ("well paid work", "well_pa*", "well paid", {}),
        ("ΟΔΟΣΤΡΩΜΑ", "ΟΔΟΣ*", "οδοστρωμα", {}),
        ("a \ufb01ne view", "fi\u200ene", "fine", {}),
        ("so #Lucky", "#LUCKY", "#lucky", {"token_pattern": TAGS}),
        ("love \u2764", "\u2764\ufe0f", "\u2764", {"token_pattern": TAGS}),
        ("l’orage", "orage", "orage", {"token_pattern": r"\w+"}),
        ("walk along", "walking", "walk", {"tokenizer": stem}),
    ],
)
def test_an_anchor_a_query_and_a_stop_word_find_the_same(text, typed, word, params):
    model = fit(text, [typed], **params)
    report = model.anchor_report_
    assert (report["word"][1], report["count"][1], report["used"][1]) == (word, 5, True)
    if "*" not in typed:
        assert model.word_scores(typed) == model.word_scores(word)
    left = set(fit(text, stop_words=[typed], **params).vocabulary_)
    assert left == set(model.vocabulary_) - {word}


def test_spellings_of_one_phrase_name_one_word():
    model = fit("a well-known well", ["well-known", "well known"])
    assert model.anchor_report_["word"][1:3].tolist() == ["well-known"] * 2
    scores = model.word_scores(["well-known", "Well known", "well_known"])
    assert len(set(scores)) == 1


def test_a_stop_word_of_several_tokens_spares_them_elsewhere():
    model = fit("e-mail or mail", stop_words=["e-mail"])
    assert counts(model)["mail"] == 5
    assert "e" not in model.vocabulary_
    assert not model.transform(["E-mail"]).any()


def test_english_stop_words_include_contractions():
    model = fit("it's late, we’ve left, Ann's cat doesn't", stop_words="english")
    assert [word for word in model.vocabulary_ if "'" in word] == ["ann's"]


@pytest.mark.parametrize(
    "bad", ["german", iter(["a"]), [1], 3], ids=lambda x: type(x).__name__
)
def test_bad_stop_words_are_refused(bad):
    with pytest.raises((TypeError, ValueError), match="stop_words"):
        fit("", stop_words=bad)


@pytest.mark.parametrize("typed", ["#lucky", "@lucky", "🙂", "c++"])
def test_what_tokenising_drops_is_never_another_word(typed):
    with pytest.warns(UserWarning, match="Tokenising drops.*token_pattern"):
        model = fit(f"{typed} lucky c", [typed])
    assert model.anchor_report_["reason"][1] == "dropped by the tokeniser"
    with pytest.warns(UserWarning, match="NaN.*token_pattern"):
        assert np.isnan(model.word_scores(typed)).all()


def test_a_stop_word_that_cannot_act_gets_a_warning():
    with pytest.warns(UserWarning, match="stop_words have no effect.*'#tbt'"):
        fit("#tbt", stop_words=["#tbt", "!", "...", ":D"])


@pytest.mark.parametrize(
    ("query", "cause"),
    [("x-ray", "split into several tokens"), ("goo*", "wildcards"), ("zebra", "lacks")],
)
def test_an_unknown_query_names_its_cause(query, cause):
    with pytest.raises(ValueError, match=cause):
        fit("an x-ray").most_similar(query)


def test_elision_that_hides_a_word_gets_a_warning():
    text = "un orage, l'orage, d’orage"
    for anchor in ["orage", "orag*"]:
        with pytest.warns(UserWarning, match='"l\'orage".*token_pattern'):
            fit(text, [anchor])
    with pytest.warns(UserWarning, match="token_pattern"):
        fit(text).word_scores("orage")
    fit("five o'clock by the clock", ["clock"]).word_scores("clock")


def test_stars_that_blank_out_letters_are_pointed_out():
    with pytest.warns(UserWarning, match=r"'h\*\*k'.*blanked-out"):
        model = fit("the handbook", ["h**k"])
    assert "handbook" not in model.anchor_report_["word"]
    with pytest.warns(UserWarning, match=r"'sh\*t' is a wildcard.*'shirt'"):
        fit("a shirt", ["sh*t"])


def test_a_huge_word_neither_fills_messages_nor_pads_the_report():
    huge = "x" * 50_000
    with pytest.warns(UserWarning, match="50,001 characters") as caught:
        model = fit(huge, ["x*x*x*x*x*y", "x*", huge + "z"])
    assert len(str(caught[0].message)) < 500
    assert sum(column.nbytes for column in model.anchor_report_.values()) < 5000


ESTIMATORS = [
    PriorBernoulliEmbedding(3, max_iter=1, random_state=0),
    GlobalPVDBOW(4, max_iter=1, random_state=0),
    TPDMiner(method="apriori"),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_a_token_pattern_is_kept_by_models_and_corpora(estimator, tmp_path):
    texts = ["#joy to you", "joy , you ,", "to #joy !"] * 8
    corpus = Corpus.from_texts(texts, token_pattern=TAGS).save(tmp_path / "corpus")
    direct = clone(estimator).set_params(token_pattern=TAGS).fit(texts)
    assert {"#joy", "joy", "!"} <= set(direct.vocabulary_)
    expected = dense(direct.transform(corpus))
    for model in [direct, clone(estimator).fit(corpus)]:
        skprior.save(model, tmp_path / "model")
        loaded = skprior.load(tmp_path / "model")
        assert_array_equal(dense(loaded.transform(texts)), expected)
        with pytest.raises(ValueError, match="built with token_pattern=None"):
            loaded.transform(Corpus.from_texts(texts))


def dense(rows):
    return rows.toarray() if hasattr(rows, "toarray") else rows


TYPESET = ["a \ufb01ne day", "a fine view", "the \ufb02ood"] * 5


@pytest.fixture
def old_corpus(tmp_path):
    """A folder of version 1, whose words have kept their ligatures."""
    tokens = tokenise(TYPESET, TextRules(spelling=1))
    with_tokens(Corpus.from_texts(TYPESET), tokens).save(tmp_path)
    manifest = json.loads((tmp_path / "corpus.json").read_text())
    for name in ["token_pattern", "spelling", "category_labels"]:
        del manifest[name]
    reseal(tmp_path, {**manifest, "version": 1})
    return Corpus.load(tmp_path)


def test_a_new_model_reads_an_old_corpus_as_it_reads_the_text(old_corpus):
    assert pickle.loads(pickle.dumps(old_corpus.to_memory()))[0][1] == "\ufb01ne"
    model = clone(ESTIMATORS[0])
    expected = clone(model).fit_transform(TYPESET)
    assert_array_equal(model.fit_transform(old_corpus), expected)
    assert counts(model)["fine"] == 10


def test_an_old_model_keeps_its_spelling_until_it_is_refitted(old_corpus):
    as_written = with_tokens(Corpus.from_texts(TYPESET), tokens_of(old_corpus))
    model = clone(ESTIMATORS[0]).fit(as_written)
    model._spelling = 1
    rows = model.transform(["\ufb01ne", "fine", "\ufb02ood", "flood"])
    assert rows.any(axis=1).tolist() == [True, True, True, False]
    assert not np.array_equal(rows[0], rows[1])
    assert_array_equal(model.transform(old_corpus), model.transform(TYPESET))
    assert_array_equal(model.transform(Corpus.from_texts(["\ufb02ood"]))[0], rows[2])
    model.fit_transform(TYPESET)
    assert counts(model)["fine"] == 10


@pytest.mark.parametrize("typed", ["new york", "New-York", "new_york", "new yor*"])
def test_a_phrase_finds_the_token_that_another_tool_joined(typed):
    text = "new_york is not new york"
    model = fit(text, [typed])
    assert counts(model)["new_york"] == 2 * counts(fit(text, ["is"]))["is"]
    assert model.word_scores(["new york"]) == model.word_scores(["new_york"])
    assert not {"new_york", "york"} & set(fit(text, stop_words=[typed]).vocabulary_)


def test_a_star_between_spaces_is_any_one_word():
    rng, rules = random.Random(0), TextRules()
    documents = [rng.choices("abcdefg", k=rng.randrange(6)) for _ in range(150)]
    tokens = tokenise(documents, rules)
    for typed in "a *", "* a", "a * b", "* c *":
        entry, size = read_entry(typed, rules), len(typed.split())
        found, _ = find_entries([entry], WordIndex(tokens.types), tokens)
        runs = {" ".join(d[at : at + size]) for d in documents for at in range(6)}
        assert set(found[entry]) == set(fnmatch.filter(runs, typed.replace("*", "?")))
        assert found[entry]
    entry = read_entry("a.*", rules)
    assert find_entries([entry], WordIndex(tokens.types), tokens)[0][entry] == []
    assert "solar power" in counts(fit("solar power", ["solar *"]))
