"""The tokeniser, against a plain Python twin."""

import os
import random
import re
import unicodedata

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from skprior import Corpus
from skprior._text._tokenizer import Interner
from skprior._text.rules import TextRules
from skprior._text.spelling import normalise
from skprior._text.tokens import Tokens, split_words, tokenise

pytestmark = pytest.mark.filterwarnings("ignore:Row .* is in a script")

ROUNDS = 300 * int(os.environ.get("SKPRIOR_FUZZ", "1"))
JOINERS = "'\u2018\u2019\u02bc\uff07\u00ad_\u200c\u200d"
INVISIBLE = (
    "\u00ad\u034f\u061c\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    "\u2060\u2066\u2067\u2068\u2069\ufeff"
)
AWKWARD = (
    JOINERS
    + "\u200e\u200b\ufb01"
    + "aaabIİıßΣς19 \n\0-.é\u0301\u0307\ufe0fकि्中ก𝐀😀\ud800\udfff\U0010ffff"
)


def kind(character, spelling):
    if spelling == 2 and character in INVISIBLE:
        return "i"
    if character in JOINERS:
        return "j"
    category = unicodedata.category(character)[0]
    if category == "M" and not "\ufe00" <= character <= "\ufe0f":
        return "m"
    return "l" if category in "LN" else " "


def twin(text, lowercase, spelling=2):
    kinds = "".join(kind(character, spelling) for character in text)
    words = re.finditer("l(i|(ji*)?[lm])*", kinds)
    return [normalise(text[w.start() : w.end()], lowercase, spelling) for w in words]


def words_of(tokens):
    bounds = zip(tokens.starts, tokens.stops, strict=True)
    return [[tokens.types[i] for i in tokens.ids[a:b]] for a, b in bounds]


def random_text(rng):
    if rng.random() < 0.2:
        return "".join(chr(rng.randrange(0x110000)) for _ in range(rng.randrange(30)))
    alphabet = rng.choice([AWKWARD, "aAb '_", "aaaaaaaaaaaab "])
    return "".join(rng.choices(alphabet, k=rng.randrange(40)))


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("spelling", [1, 2])
def test_random_text_splits_as_in_the_twin(lowercase, spelling):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        texts = [random_text(rng) for _ in range(rng.randrange(20))]
        tokens = tokenise(texts, TextRules(lowercase, spelling=spelling))
        assert words_of(tokens) == [twin(text, lowercase, spelling) for text in texts]
        assert len(set(tokens.types)) == len(tokens.types)


@pytest.mark.filterwarnings("ignore:Row 0 is read as a list")
@pytest.mark.parametrize("lowercase", [True, False])
def test_random_tokens_are_only_normalised(lowercase):
    rng = random.Random(1)
    for _ in range(ROUNDS):
        given = [random_text(rng)[: rng.randrange(12)] for _ in range(40)]
        expected = [word for token in given if (word := normalise(token, lowercase))]
        assert words_of(tokenise([given], TextRules(lowercase))) == [expected]


def test_tokenising_the_tokens_changes_nothing():
    rng = random.Random(2)
    words = words_of(
        tokenise([random_text(rng) for _ in range(ROUNDS * 10)], TextRules())
    )
    assert words_of(tokenise(words, TextRules())) == words


def test_real_text_splits_as_in_the_twin(load_data):
    texts = [record["text"] for record in load_data("newsgroups")[::100]]
    assert words_of(tokenise(texts, TextRules())) == [twin(t, True) for t in texts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I don't, I DON’T", ["i", "don't", "i", "don't"]),
        ("na\u00efve nai\u0308ve", ["naïve", "naïve"]),
        ("İstanbul", ["istanbul"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        (
            "'quoted' dogs' well-known a_b _c",
            ["quoted", "dogs", "well", "known", "a_b", "c"],
        ),
        ("co\u00adoperate 3.14", ["cooperate", "3", "14"]),
    ],
)
def test_words_are_whole_and_spellings_merge(text, words):
    assert split_words(text, TextRules()) == words


def test_many_words_that_share_a_prefix_stay_apart():
    words = [f"{prefix}{n}" for prefix in ["", "abcd", "x" * 30] for n in range(20_000)]
    tokens = tokenise([" ".join(words), words], TextRules())
    assert tokens.types == words
    np.testing.assert_array_equal(tokens.ids, np.tile(np.arange(len(words)), 2))


def test_spilled_ids_are_the_ids():
    texts, pieces = ["a b c " * 500_000, "", "d a"] * 4, []
    spilled = tokenise(texts, TextRules(), spill=pieces.append)
    whole = tokenise(texts, TextRules())
    assert len(pieces) > 1
    np.testing.assert_array_equal(np.concatenate(pieces), whole.ids)
    np.testing.assert_array_equal(spilled.stops, whole.stops)


def test_string_subclasses_and_any_iterable_of_tokens_are_read():
    documents = [np.str_("é b"), np.array(["é", "b"]), ("é", "b"), iter(["é", "b"])]
    tokens = tokenise(documents, TextRules())
    assert words_of(tokens) == [["é", "b"]] * 4
    assert {type(word) for word in tokens.types} == {str}


@pytest.mark.parametrize(
    "bad", [None, np.nan, 3, b"a", {"a"}, ["a", 1], [["a"]]], ids=str
)
def test_a_bad_document_is_named(bad):
    with pytest.raises((TypeError, ValueError), match="Row 1"):
        tokenise(["a", bad], TextRules())
    with pytest.raises((TypeError, ValueError), match="row 0, tokenizer gave"):
        tokenise(["a"], TextRules(tokenizer=lambda text: bad))
    with pytest.raises(TypeError):
        Interner(True).add_text(bad)


def test_only_mostly_unspaced_text_asks_for_a_tokenizer(recwarn):
    tokenise(["The word 中文 means Chinese."], TextRules())
    tokenise(["我喜欢这部电影"], TextRules(tokenizer=list))
    assert Corpus.from_texts(["我们 非常 喜欢 这部 电影"]).n_tokens == 5
    assert not recwarn
    with pytest.warns(UserWarning, match="Row 1 .*tokenizer"):
        Corpus.from_texts(["a very good film", "我喜欢这部电影"])
    for texts in ["a", "我喜欢这部电影"], ["a film " * 9, *["ฉันชอบหนังเรื่องนี้"] * 2]:
        with pytest.raises(ValueError, match=r"Row 1 .*tokenizer"):
            Corpus.from_texts(texts)


def test_pieces_cover_their_documents_evenly():
    starts, stops = np.array([10, 0, 3]), np.array([21, 0, 7])
    pieces, source = Tokens(np.zeros(21, np.int32), starts, stops, ["a"]).cut(4)
    assert source.tolist() == [0, 0, 0, 1, 2]
    assert pieces.starts.tolist() == [10, 13, 17, 0, 3]
    assert pieces.stops.tolist() == [13, 17, 21, 0, 7]


@pytest.mark.parametrize(
    "written",
    ["of\ufb01ce", "o\ufb03ce", "of\u200efice", "\u202aoffice\u202c", "of\u2060fice",
     "\ufeffoffice", "of\u200dfice", "of\u00ad\u00adfice", "office\u200f\u200d"],
    ids=ascii,
)  # fmt: skip
@pytest.mark.parametrize("pattern", [None, r"\w+"])
def test_ligatures_and_invisible_marks_give_the_plain_word(written, pattern):
    documents = [f"an {written} desk", ["an", written, "\u200e", "desk"]]
    tokens = tokenise(documents, TextRules(token_pattern=pattern))
    assert words_of(tokens) == [["an", "office", "desk"]] * 2


def test_a_joiner_stays_where_it_is_part_of_the_spelling():
    persian, family = "می\u200cخواهم", "👩\u200d👧"
    assert split_words(f"{persian}\u200c.", TextRules()) == [persian]
    assert split_words(family, TextRules(token_pattern=r"\S+")) == [family]


def test_the_first_spelling_rules_keep_ligatures_and_split_at_marks():
    words = split_words("\ufb01ne go\u200eod a\u200db", TextRules(spelling=1))
    assert words == ["\ufb01ne", "go", "od", "a\u200db"]


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("pattern", [r"(?u)\b\w\w+\b", r"\S+", r"#(\w+)", r"[a-z]*"])
def test_a_token_pattern_splits_as_in_count_vectorizer(pattern, lowercase):
    rng = random.Random(3)
    split = CountVectorizer(token_pattern=pattern, lowercase=lowercase).build_analyzer()
    rules = TextRules(lowercase, token_pattern=pattern)
    for _ in range(100):
        text = "".join(rng.choices("abAÉé #'-_1", k=30))
        assert split_words(text, rules) == list(filter(None, split(text)))


@pytest.mark.parametrize("pattern", [r"[\w']+", "[\\w’]+", r"[\w\u2019]+"])
def test_a_token_pattern_sees_the_apostrophe_that_it_names(pattern):
    rules = TextRules(token_pattern=pattern)
    assert split_words("Don’t, nai\u0308ve", rules) == ["don't", "naïve"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"token_pattern": "("}, "not a regular expression"),
        ({"token_pattern": "(a)(b)"}, "2 capturing groups"),
        ({"token_pattern": re.compile("a")}, "as a string"),
        ({"token_pattern": "a", "tokenizer": str.split}, "not both"),
        ({"tokenizer": r"\w+"}, "goes in token_pattern"),
    ],
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextRules(**options)


@pytest.mark.parametrize(
    "row",
    [["a good day"], ("good film", "pos"), ["a", "b", "the cat sat on the mat"]],
    ids=str,
)
def test_sentences_in_place_of_tokens_get_a_warning_in_any_row(row, recwarn):
    tokenise([["new york", "city"], ["in", "new york city", "  \n  "]], TextRules())
    assert not recwarn
    with pytest.warns(UserWarning, match="Row 2 is read as a list of tokens"):
        tokenise([["Preface"], "some text", row], TextRules())
