"""Cut the passage around each use of a word, as tokens and as it is written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.validation import warn
from skprior._text.rules import TextRules
from skprior._text.sentences import sentence_bounds
from skprior._text.spans import Spans, find_spans
from skprior._text.tokens import Tokens

Integers = NDArray[np.int64]

# Hardly any sentence has more tokens.
_LONG_SENTENCE = 150
_LAST_SPACE = re.compile(r"(?s:.*)\s")
_SPACE = re.compile(r"\s")


@dataclass
class Passages:
    """For each use: the ids to score, the text as written, and the text to score."""

    ids: list[NDArray[np.int32]] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    scored: list[str] = field(default_factory=list)

    def as_tokens(self, types: list[str]) -> Tokens:
        bounds = np.cumsum([0, *map(len, self.ids)], dtype=np.int64)
        ids = np.concatenate([np.empty(0, dtype=np.int32), *self.ids])
        return Tokens(ids, bounds[:-1], bounds[1:], types)


def cut_passages(
    tokens: Tokens,
    sources: Mapping[int, Any],
    rules: TextRules,
    documents: Integers,
    uses: Integers,
    window: int | str,
    keep_target: bool,
) -> Passages:
    """Cut around ``uses``, a start and a stop in ``tokens.ids`` in each document.

    ``sources`` holds the documents as they were given, unless they came as a corpus.
    """
    passages, unplaced = Passages(), []
    firsts = np.flatnonzero(np.diff(documents, prepend=-1))
    for first, last in pairwise([*firsts, len(documents)]):
        row = int(documents[first])
        ids = tokens.ids[tokens.starts[row] : tokens.stops[row]]
        words = [tokens.types[number] for number in ids.tolist()]
        text, spans = _place(sources.get(row), words, rules)
        if spans is None:
            unplaced.append(row)
            text, spans = _join(words)
        targets = uses[first:last] - tokens.starts[row]
        is_kept = np.ones(len(ids), dtype=bool)
        for start, stop in () if keep_target else targets:
            is_kept[start:stop] = False
        for start, stop, left, right in _find_windows(text, spans, targets, window):
            passages.ids.append(ids[start:stop][is_kept[start:stop]])
            passages.written.append(text[left:right].strip())
            cuts = [left, *spans[start:stop][~is_kept[start:stop]].ravel(), right]
            parts = (
                text[a:b].strip() for a, b in zip(cuts[::2], cuts[1::2], strict=True)
            )
            passages.scored.append(" ".join(filter(None, parts)))

    if unplaced:
        warn(
            f"The tokenizer's words cannot be found in the text of {len(unplaced):,} "
            f"documents, first in row {unplaced[0]}. There, text shows the tokens."
        )
    if window == "sentence" and len(documents):
        typical = np.median([len(ids) for ids in passages.ids])
        if typical > _LONG_SENTENCE:
            warn(
                f"A typical sentence here has {typical:,.0f} tokens, so the text seems "
                "to lack full stops. Give window as a number of tokens."
            )
    return passages


def _place(source: Any, words: list[str], rules: TextRules) -> tuple[str, Spans | None]:
    if isinstance(source, str):
        return source, find_spans(source, words, rules)
    # Tokens that were given have their capitals still, but blank ones were dropped.
    given = [] if source is None else [t for t in source if rules.normalise(t)]
    return _join(given if len(given) == len(words) else words)


def _join(words: list[str]) -> tuple[str, Spans]:
    lengths = np.array([len(word) for word in words], dtype=np.int64)
    stops = np.cumsum(lengths + 1) - 1
    return " ".join(words), np.column_stack([stops - lengths, stops])


def _find_windows(
    text: str, spans: Spans, targets: Integers, window: int | str
) -> list[tuple[int, ...]]:
    """Give each passage's first and last token, and its first and last character."""
    starts, stops = targets.T
    if isinstance(window, str):
        bounds = np.array(sentence_bounds(text))
        edges = np.searchsorted(spans[:, 0], bounds[:-1])
        first = np.searchsorted(edges, starts, side="right") - 1
        last = np.searchsorted(edges, stops)
        edges = np.append(edges, len(spans))
        return list(
            zip(edges[first], edges[last], bounds[first], bounds[last], strict=True)
        )
    reach = min(int(window), len(spans))
    starts, stops = np.maximum(starts - reach, 0), np.minimum(stops + reach, len(spans))
    return [
        (start, stop, *_with_punctuation(text, spans, start, stop))
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
    ]


def _with_punctuation(
    text: str, spans: Spans, start: int, stop: int
) -> tuple[int, int]:
    """Widen a run of tokens by the marks that cling to it and to no other token."""
    left, right = int(spans[start, 0]), int(spans[stop - 1, 1])
    before = int(spans[start - 1, 1]) if start else 0
    after = int(spans[stop, 0]) if stop < len(spans) else len(text)
    if space := _LAST_SPACE.match(text, before, left):
        left = space.end()
    elif start == 0:
        left = 0
    if space := _SPACE.search(text, right, after):
        right = space.start()
    elif stop == len(spans):
        right = len(text)
    return left, right
