"""Looking words up in a fitted embedding."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skprior._base.text import TextEstimator
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._runtime.validation import check_integer, warn
from skprior._text.encoded import EncodedCorpus, Phrase, find_phrase
from skprior._text.entries import (
    elided_forms,
    explain_elision,
    explain_misses,
    hides_much,
    name_some,
    read_entry,
)
from skprior._text.frames import plain_values
from skprior._text.quoting import name_words, quote
from skprior._text.rules import TextRules
from skprior._text.stop_words import find_stop_words

Ranking = list[tuple[str, float]]

# Documents, and tokens of each, by which new text is judged.
_SAMPLE = 100


@dataclass(frozen=True)
class Words:
    """The words of a fitted embedding: how to find them, and their vectors."""

    vocabulary: dict[str, int]
    counts: NDArray[np.int64]
    word_vectors: NDArray[np.float32]
    rules: TextRules
    phrases: list[Phrase]

    def vectors(self) -> NDArray[np.float32]:
        """Give the vector that stands for each word in queries and exports."""
        return self.word_vectors

    def find_row(self, word: object) -> int:
        """Give the row of a word, read as the text was in ``fit``, or -1."""
        if not isinstance(word, str):
            raise TypeError(f"A word must be a string; got {quote(word)}.")
        rows, rules = self.vocabulary, self.rules
        if (row := rows.get(rules.normalise(word))) is not None:
            return row
        entry = read_entry(word, rules)
        joined = [find_phrase(self.phrases, run) for run in entry.runs]
        # Token lists may hold "new york" as one word, or as "new_york".
        glued = [glue.join(run) for run in entry.runs for glue in " _"]
        names = [entry.text, entry.bare, *joined, *glued]
        return next((rows[name] for name in names if name and name in rows), -1)

    def find_rows(self, words: str | Iterable[str]) -> NDArray[np.int64]:
        """Give each word's row, or -1, with one warning for those unknown."""
        listed = [words] if isinstance(words, str) else list(plain_values(words))
        rows = np.array([self.find_row(word) for word in listed], dtype=np.int64)
        unknown = list(dict.fromkeys(str(listed[i]) for i in np.flatnonzero(rows < 0)))
        notes = self._explain_unknown(unknown) + self._note_elisions(listed)
        if unknown:
            names = name_words(unknown)
            notes.insert(0, f"Not in the vocabulary, so scored as NaN: {names}.")
        if notes:
            warn(" ".join(notes))
        return rows

    def _explain_unknown(self, words: Sequence[str]) -> list[str]:
        """Give a sentence for each cause, other than rarity, of unknown words."""
        rules = self.rules
        entries = [read_entry(word, rules) for word in words]
        notes = explain_misses(entries, rules)
        if patterns := [entry.text for entry in entries if entry.is_pattern]:
            notes.append(
                f"A query is one word, so the wildcards in {name_some(patterns)} match "
                "nothing. Name the words themselves."
            )
        if split := [e.text for e in entries if e.runs and not e.is_pattern]:
            notes.append(
                f"The text holds {name_some(split)}, if at all, split into several "
                "tokens. To have one word, list it among the anchors, or set a "
                "token_pattern or tokenizer that keeps it whole."
            )
        return notes

    def _note_elisions(self, words: Sequence[str]) -> list[str]:
        """Point out tokens such as "l'orage" that hide many uses of these words."""
        rules, rows, counts = self.rules, self.vocabulary, self.counts
        hiders = []
        for word in map(rules.normalise, words if rules.is_built_in else ()):
            if forms := elided_forms(word, rows):
                n_seen = counts[rows[word]] if word in rows else 0
                if hides_much(sum(counts[rows[form]] for form in forms), n_seen):
                    hiders += forms
        return [explain_elision(hiders)] if hiders else []

    def rank(
        self,
        values: NDArray[np.floating],
        n: int,
        *,
        key: NDArray[np.floating] | None = None,
        leave_out: Any = (),
    ) -> Ranking:
        """Pair the ``n`` words of highest ``key`` (or value) with their values."""
        check_integer("n", n, low=0)
        costs = -(values if key is None else key)
        is_ranked = np.ones(len(costs), dtype=bool)
        is_ranked[np.asarray(leave_out, dtype=np.int64)] = False
        rows = np.flatnonzero(is_ranked)
        if n < len(rows):  # Only the best need sorting. NaN goes last.
            rows = rows[~(costs[rows] > np.partition(costs[rows], n)[n])]
        best = rows[np.argsort(costs[rows], kind="stable")][:n]
        words = list(islice(self.vocabulary, best.max(initial=0) + 1))
        return [(words[row], float(values[row])) for row in best]

    def most_similar(
        self, vectors: NDArray[np.float32], word: str, n: int, leave_out: Any = ()
    ) -> Ranking:
        """Rank the other words by the cosine of their vectors with this word's."""
        row = self.find_row(word)
        notes = self._note_elisions([word])
        if row < 0:
            causes = " ".join(self._explain_unknown([word]) + notes) or (
                "The training text lacks it, or min_count, max_features or stop_words "
                "removed it."
            )
            raise ValueError(f"{quote(word)} is not in the vocabulary. {causes}")
        if notes:
            warn(notes[0])
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        lengths[lengths == 0] = 1
        cosines = vectors @ (vectors[row] / lengths[row]) / lengths
        return self.rank(np.clip(cosines, -1, 1), n, leave_out=[row, *leave_out])


class WordModel(TextEstimator):
    """Base of the estimators that learn a vector for each word."""

    word_vectors_: NDArray[np.float32]

    def _fitted(self) -> Words:
        check_is_fitted(self)
        vocabulary, counts = self.vocabulary_, self.word_counts_
        return Words(
            vocabulary, counts, self.word_vectors_, self._rules(), self._phrases
        )

    def _pretrained_words(self) -> list[str]:
        """List the words that a fit looks up in ``pretrained``."""
        return list(self.vocabulary_)

    def _warn_if_unknown(self, corpus: Corpus, known: Mapping[str, int]) -> Corpus:
        """Point out new text whose vectors would rest on a few of its words."""
        sample = tokens_of(corpus).select(slice(None, None, 1 + len(corpus) // _SAMPLE))
        # A long document shows its kind of words in its opening.
        stops = np.minimum(sample.stops, sample.starts + _SAMPLE)
        sample = replace(sample, stops=stops)
        text = EncodedCorpus.with_sorted_phrases(sample, known, self._phrases)
        rows, bounds = text.gather(keep_gaps=True)
        n_known = np.diff(np.append(0, np.cumsum(rows >= 0))[bounds])
        n_unknown = np.diff(bounds) - n_known
        if self.stop_words is not None and _are_unknown(n_known, n_unknown):
            found = find_stop_words(self.stop_words, self._rules(), sample.types)
            dropped = dict.fromkeys(found.words - known.keys(), 0)
            n_unknown -= np.diff(EncodedCorpus(sample, dropped).gather()[1])
        if _are_unknown(n_known, n_unknown):
            warn(
                "In many of these documents most words are not in the vocabulary, so "
                "their vectors and scores rest on the few that are. Fit on text that "
                "is like them, or with a lower min_count or a higher max_features."
            )
        return corpus


def _are_unknown(n_known: NDArray[np.int64], n_unknown: NDArray[np.int64]) -> bool:
    """Tell whether over a quarter of the documents are two thirds unknown."""
    is_unknown = (n_unknown > 2 * n_known) & (n_unknown > 3)
    return bool(4 * is_unknown.sum() > len(is_unknown))


def words_of(model: WordModel) -> Words:
    return model._fitted()
