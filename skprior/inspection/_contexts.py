"""The passages in which words are used, with their scores."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.access import (
    embedding_input,
    fitted_words,
)
from skprior._resampling.words import list_words
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import check_integer, warn
from skprior._stats.intervals import Table
from skprior._text.entries import explain_misses, find_entries, match_words, read_entry
from skprior._text.quoting import name_words, quote
from skprior._text.rules import TextRules
from skprior._text.tokens import Tokens
from skprior._text.wildcards import WordIndex

_TOKENS_AT_ONCE = 1 << 22


def contexts(
    estimator: Any, X: Any, words: str | Iterable[str], window: int = 10
) -> Table:
    """List each use of some words, with the passage around it and that passage's score.

    Parameters
    ----------
    estimator : fitted embedding
        A prior embedding, or a pipeline, search or BootstrapEmbedding that holds one.
    X : documents
        Whatever the estimator accepts: those of ``fit``, or others.
    words : str or iterable of str
        Words, wildcards such as ``"immigra*"``, or phrases, read as anchors are.
        They need not be in the vocabulary. Those that `X` lacks get one warning.
    window : int, default=10
        How many tokens to take on each side. A passage ends with its document.

    Returns
    -------
    dict of ndarray
        One row a use, in the order of the text: ``document``, the row of `X`;
        ``word``, what was found; ``passage``, its tokens joined by spaces; and a
        column for each named dimension. That is the score which ``transform`` gives
        the passage, the word included, at its document's time or category.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.inspection import contexts
    >>> texts = ["What a good warm day it was.", "Such bad cold days!"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(5, anchors=anchors, subsample=None).fit(texts)
    >>> table = contexts(model, texts[:2], "day*", window=2)
    >>> table["passage"].tolist()
    ['good warm day it was', 'bad cold days']
    >>> bool(table["mood"][0] > table["mood"][1])
    True
    """
    check_integer("window", window, low=0)
    model = fitted_words(estimator)
    corpus = model.read(embedding_input(estimator, X))
    documents, starts, stops, found = _find_uses(
        corpus._tokens, list_words(words), model.rules
    )

    sources = corpus[documents]
    tokens = sources._tokens
    reach = min(int(window), len(tokens.ids))
    tokens = replace(
        tokens,
        starts=np.maximum(starts - reach, tokens.starts),
        stops=np.minimum(stops + reach, tokens.stops),
    )
    passages = sources._with_tokens(tokens)
    table = {
        "document": documents,
        "word": found,
        "passage": np.array([" ".join(each) for each in passages], dtype=object),
    }
    scores = np.empty((0, len(model.dimension_names)), dtype=np.float32)
    if len(documents):
        scores = model.transform(passages)[:, model.named_columns]
    for name, column in zip(model.dimension_names, scores.T, strict=True):
        table[f"{name}_score" if name in table else name] = column.copy()
    return table


def _find_uses(
    tokens: Tokens, words: list[str], rules: TextRules
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[Any]]:
    """Give each use's document, its bounds in ``tokens.ids``, and its name."""
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"A word must be a string; got {quote(word)}.")
    entries = {word: read_entry(word, rules) for word in words}
    index = WordIndex(tokens.types)
    names_of, phrases = find_entries(entries.values(), index)
    for entry, names in names_of.items():
        names += match_words(entry, index) if entry.is_pattern else []
    runs = {run: name for name, run in phrases}
    runs |= {(name,): name for names in names_of.values() for name in names}

    uses = sorted(_search(tokens, runs))
    used = {name for *_, name in uses}
    if missed := [
        w for w, entry in entries.items() if used.isdisjoint(names_of[entry])
    ]:
        causes = explain_misses([entries[word] for word in missed], rules)
        warn(" ".join([f"Not found in the documents: {name_words(missed)}.", *causes]))
    places = np.array([use[:3] for use in uses], dtype=np.int64).reshape(-1, 3)
    documents, starts, stops = places.T.copy()
    return documents, starts, stops, np.array([use[3] for use in uses], dtype=object)


def _search(
    tokens: Tokens, runs: dict[tuple[str, ...], str]
) -> Iterable[tuple[int, int, int, str]]:
    type_ids = {word: number for number, word in enumerate(tokens.types)}
    by_length: dict[int, dict[tuple[int, ...], str]] = {}
    for run, name in runs.items():
        if all(word in type_ids for word in run):
            ids = tuple(type_ids[word] for word in run)
            by_length.setdefault(len(run), {})[ids] = name

    for part in split_by_size(tokens.lengths, _TOKENS_AT_ONCE):
        chosen = tokens.select(part)
        lengths = chosen.lengths
        documents = np.repeat(np.arange(len(tokens))[part], lengths)
        shifts = np.repeat(chosen.stops - np.cumsum(lengths), lengths)
        everywhere = np.arange(len(documents), dtype=np.int64) + shifts
        for length, names in by_length.items():
            fits = everywhere + length <= tokens.stops[documents]
            owners, starts = documents[fits], everywhere[fits]
            # Narrow the places down word by word, so that few reach the Python loop.
            for offset, allowed in enumerate(zip(*names, strict=True)):
                fits = np.isin(tokens.ids[starts + offset], allowed)
                owners, starts = owners[fits], starts[fits]
            found = tokens.ids[starts[:, None] + np.arange(length)].tolist()
            for owner, start, ids in zip(
                owners.tolist(), starts.tolist(), map(tuple, found), strict=True
            ):
                if ids in names:
                    yield owner, start, start + length, names[ids]
