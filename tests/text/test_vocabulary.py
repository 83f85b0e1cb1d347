"""Choosing words and looking them up, against plain Python twins."""

import random
from collections import Counter

import pytest

from skprior._text.encoded import DROPPED, EncodedCorpus, sort_phrases
from skprior._text.rules import TextRules
from skprior._text.tokens import tokenise
from skprior._text.vocabulary import build_vocabulary


def tokens_of(*texts):
    return tokenise(texts, TextRules())


def random_documents(rng):
    return [rng.choices("aaabbcdef", k=rng.randrange(15)) for _ in range(8)]


def join_phrases(words, phrases):
    """From the left, join the longest phrase that starts at each place."""
    joined, at = [], 0
    while at < len(words):
        fits = [p for p in phrases if tuple(words[at : at + len(p[1])]) == p[1]]
        name, parts = max(fits, key=lambda p: len(p[1]), default=(words[at], "_"))
        joined.append(name)
        at += len(parts)
    return joined


def test_encoding_matches_the_twin():
    rng = random.Random(0)
    for _ in range(200):
        documents = random_documents(rng)
        runs = {tuple(rng.choices("abcz", k=rng.randrange(2, 4))) for _ in range(4)}
        phrases = [(" ".join(run), run) for run in sorted(runs)][: rng.randrange(5)]
        words = [*rng.sample("abcdefz", 4), *(name for name, _ in phrases)]
        rows = {word: row for row, word in enumerate(words)}
        encoded = EncodedCorpus(tokens_of(*documents), rows, phrases)
        chosen = rng.choices(range(8), k=5)
        expected = [
            [rows.get(word, -1) for word in join_phrases(documents[i], phrases)]
            for i in chosen
        ]
        for keep_gaps in [True, False]:
            ids, offsets = encoded.gather(chosen, keep_gaps=keep_gaps)
            found = [ids[offsets[i] : offsets[i + 1]].tolist() for i in range(5)]
            assert found == [
                [r for r in doc if keep_gaps or r >= 0] for doc in expected
            ]
        counts = Counter(row for document in expected for row in document)
        assert encoded.count_words(chosen).tolist() == [
            counts[r] for r in rows.values()
        ]


def test_words_are_ranked_by_count_then_spelling_within_the_selection():
    rng = random.Random(1)
    for _ in range(100):
        documents = [["a", "a"], *random_documents(rng)]
        most = rng.choice([None, 1, 3])
        vocabulary = build_vocabulary(
            tokens_of(*documents).select(slice(4)),
            min_count=2,
            max_features=most,
            stop_words={"b"},
        )
        counts = Counter(word for document in documents[:4] for word in document)
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        expected = [word for word in ranked if counts[word] >= 2 and word != "b"][:most]
        assert vocabulary.rows == {word: row for row, word in enumerate(expected)}
        assert vocabulary.counts.tolist() == [counts[word] for word in expected]


def test_kept_words_need_only_min_count():
    vocabulary = build_vocabulary(
        tokens_of("a a a a b b b he he rare"),
        min_count=2,
        max_features=1,
        stop_words={"he"},
        keep=["he", "rare", "absent"],
    )
    assert list(vocabulary.rows) == ["a", "he"]
    assert vocabulary.kept_counts == {"he": 2, "rare": 1, "absent": 0}


def test_a_rare_phrase_gives_its_words_back():
    phrases = [("new york", ("new", "york")), ("old york", ("old", "york"))]
    tokens = tokens_of("new york new york old york", "old new", "york")
    vocabulary = build_vocabulary(
        tokens, min_count=2, max_features=None, phrases=phrases
    )
    assert list(vocabulary.rows) == ["new york", "old", "york"]
    assert vocabulary.counts.tolist() == [2, 2, 2]
    assert vocabulary.phrases == phrases[:1]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "no documents"),
        (["..."], "no words"),
        (["a b"], "Lower min_count"),
        (["the the"], "stop_words"),
    ],
)
def test_an_empty_vocabulary_is_explained(texts, message):
    with pytest.raises(ValueError, match=message):
        build_vocabulary(
            tokens_of(*texts), min_count=2, max_features=None, stop_words={"the"}
        )


def test_a_few_documents_and_their_pieces_are_encoded_like_the_whole():
    rng = random.Random(2)
    letters = "abcdefghijklmnopqrstuvwxyz"
    filler = [f"w{i}" for i in range(500)]
    for _ in range(30):
        runs = {("a", f"w{i}") for i in range(300)}
        runs |= {tuple(rng.choices("abcz", k=rng.randrange(2, 5))) for _ in range(6)}
        phrases = [(rng.choice([DROPPED, " ".join(r)]), r) for r in sorted(runs)]
        words = [*letters, *(name for name, _ in phrases if name != DROPPED)]
        rows = {word: row for row, word in enumerate(words)}
        documents = [*random_documents(rng), ["a", "w7"]]
        tokens = tokens_of(filler, *documents)
        for i, document in enumerate(documents, 1):
            expected = [rows.get(w, -1) for w in join_phrases(document, phrases)]
            encoded = EncodedCorpus.with_sorted_phrases(
                tokens.select([i]), rows, sort_phrases(phrases)
            )
            assert encoded.gather(keep_gaps=True)[0].tolist() == expected
            pieces, _ = encoded.cut(rng.randrange(1, 5))
            assert pieces.gather(keep_gaps=True)[0].tolist() == expected
