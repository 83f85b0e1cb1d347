"""The tokeniser, against a plain Python twin."""

import os
import random
import re
import unicodedata

import numpy as np
import pytest

from skprior._text._tokenizer import Interner
from skprior._text.rules import TextRules
from skprior._text.spelling import normalise, normalise_stop_words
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
    assert not recwarn
    with pytest.warns(UserWarning, match="Row 1 .*tokenizer"):
        tokenise(["a", "我喜欢这部电影"], TextRules())


def test_pieces_cover_their_documents_evenly():
    starts, stops = np.array([10, 0, 3]), np.array([21, 0, 7])
    pieces, source = Tokens(np.zeros(21, np.int32), starts, stops, ["a"]).cut(4)
    assert source.tolist() == [0, 0, 0, 1, 2]
    assert pieces.starts.tolist() == [10, 13, 17, 0, 3]
    assert pieces.stops.tolist() == [13, 17, 21, 0, 7]


def test_stop_words_are_normalised_or_refused():
    assert normalise_stop_words([" The ", "DON’T"], True) == {"the", "don't"}
    assert "the" in normalise_stop_words("english", True)
    for bad in ["german", iter(["a"]), [1], 3]:
        with pytest.raises((TypeError, ValueError), match="stop_words"):
            normalise_stop_words(bad, True)
