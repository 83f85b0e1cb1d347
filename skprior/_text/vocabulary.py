"""Choose the words that a model knows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._text.encoded import DROPPED, EncodedCorpus, Phrase, sort_phrases
from skprior._text.tokens import Tokens


@dataclass(frozen=True)
class Vocabulary:
    rows: dict[str, int]
    counts: NDArray[np.int64]
    phrases: list[Phrase]
    kept_counts: dict[str, int]


def build_vocabulary(
    tokens: Tokens,
    *,
    min_count: int,
    max_features: int | None,
    stop_words: Collection[str] = (),
    keep: Collection[str] = (),
    phrases: Collection[Phrase] = (),
) -> Vocabulary:
    """Rank words by count, joining ``phrases`` first.

    Words in ``keep`` need only reach ``min_count``.
    """
    if len(tokens) == 0:
        raise ValueError("X holds no documents; fit needs at least one.")
    index = {word: i for i, word in enumerate(tokens.types)}
    for name, _ in phrases:
        if name != DROPPED:
            index.setdefault(name, len(index))
    counts = EncodedCorpus(tokens, index, phrases).count_words()
    kept_counts = {w: int(counts[index[w]]) if w in index else 0 for w in keep}
    # A phrase too rare to be a word gives its tokens back.
    joined = [
        (name, run)
        for name, run in phrases
        if name == DROPPED or counts[index[name]] >= min_count
    ]
    if len(joined) < len(phrases):
        counts = EncodedCorpus(tokens, index, joined).count_words()

    words = list(index)
    frequent = np.flatnonzero(counts >= min_count).tolist()
    ranked = rank_words(frequent, words, counts).tolist()
    chosen = set([i for i in ranked if words[i] not in stop_words][:max_features])
    chosen.update(index[word] for word in keep if word in index)
    ranked = [i for i in ranked if i in chosen]
    if not ranked:
        raise ValueError(_explain_empty(counts, min_count))
    rows = {words[i]: row for row, i in enumerate(ranked)}
    joined = keep_phrases(joined, rows)
    return Vocabulary(rows, counts[ranked], joined, kept_counts)


def rank_words(
    rows: Iterable[int], words: Sequence[str], counts: NDArray[np.integer]
) -> NDArray[np.int64]:
    """Order these positions in ``words`` by falling count.

    Ties go by spelling: first appearance would let document order into the model.
    """
    by_spelling = np.array(sorted(rows, key=words.__getitem__), dtype=np.int64)
    return by_spelling[np.argsort(-counts[by_spelling], kind="stable")]


def keep_phrases(phrases: Iterable[Phrase], words: Collection[str]) -> list[Phrase]:
    """Give, sorted, the phrases that a model with this vocabulary still needs."""
    return sort_phrases([p for p in phrases if p[0] == DROPPED or p[0] in words])


def _explain_empty(counts: NDArray[np.int64], min_count: int) -> str:
    most = counts.max(initial=0)
    if most == 0:
        return "The documents in X hold no words, so none can reach min_count."
    if most < min_count:
        return (
            f"No word is left after min_count={min_count}: the most frequent has a "
            f"count of {most}. Lower min_count or pass more text."
        )
    return f"Every word that reaches min_count={min_count} is in stop_words."
