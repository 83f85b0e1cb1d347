"""The passages in which words are used, with their scores."""

from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.unwrap import find_model, find_models
from skprior._concept.classifier import ConceptClassifier
from skprior._concept.scorer import ConceptScorer, score_passages
from skprior._corpus.access import tokens_of, with_tokens
from skprior._corpus.corpus import Corpus
from skprior._embedding.access import embedding_input, fitted_words, given_documents
from skprior._resampling.words import list_words
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import check_flag, check_integer, warn
from skprior._stats.intervals import Table
from skprior._text.documents import find_documents
from skprior._text.entries import explain_misses, find_entries, match_words, read_entry
from skprior._text.frames import as_table, plain_values
from skprior._text.quoting import name_words, quote
from skprior._text.rules import TextRules
from skprior._text.tokens import Tokens
from skprior._text.wildcards import WordIndex

from ._passages import cut_passages

_TOKENS_AT_ONCE = 1 << 22
# The column of a frame that agrees with the documents in these rows is their text.
_ROWS_TO_COMPARE = 50


def contexts(
    estimator: Any,
    X: Any,
    words: str | Iterable[str],
    window: int | str = 10,
    *,
    keep_target: bool = True,
) -> Table:
    """List each use of some words, with the passage around it and that passage's score.

    The table is ready to be read, coded, or passed to :func:`~skprior.stats.regress`.
    Passages of one document are not independent, so give ``groups="document"`` there.

    Parameters
    ----------
    estimator : fitted ConceptScorer or prior embedding
        Bare, or in a pipeline, search or BootstrapEmbedding.
    X : documents
        Whatever the estimator accepts: those of ``fit``, or others.
    words : str or iterable of str
        Words, wildcards such as ``"immigra*"``, or phrases, read as anchors are.
        They need not be in the vocabulary. Those that `X` lacks get one warning.
    window : int or "sentence", default=10
        How many tokens to take on each side, or the sentence that holds the word. A
        passage ends with its document. Sentences are told by their punctuation, which
        a ``Corpus`` does not keep.
    keep_target : bool, default=True
        If False, a passage is scored without any use of `words`, so that the score is
        that of what is said around them, and not of the words themselves.

    Returns
    -------
    dict of ndarray
        One row a use, in the order of the text: ``document``, the row of `X`;
        ``word``, what was found; ``passage``, the tokens that were scored, joined by
        spaces; a column for each named dimension; and ``text``, the whole passage as it
        is written (from a ``Corpus``, its tokens). The score is what ``transform``
        gives the passage, at its document's time or category; a ``ConceptScorer`` is
        given it as written, and takes out the part of its document's own label.

        The other columns of a data frame follow. One whose name is taken gets
        ``_in_X`` after it.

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
    >>> table = contexts(model, texts[:2], "day*", "sentence", keep_target=False)
    >>> table["text"][1], table["passage"][1]
    ('Such bad cold days!', 'such bad cold')
    """
    check_integer("window", window, low=0, also=["sentence"])
    check_flag("keep_target", keep_target)
    if isinstance(X, Iterable) and not isinstance(X, Sized) and as_table(X) is None:
        X = list(X)  # It is read twice.
    scorer, embedding, given = _unwrap(estimator, X)
    model = fitted_words(embedding)
    if window == "sentence" and isinstance(given, Corpus):
        raise ValueError(
            "A Corpus keeps no punctuation, so its sentences cannot be told. Pass the "
            "texts themselves, or give window as a number of tokens."
        )
    corpus = model.read(given)
    tokens = tokens_of(corpus)
    documents, starts, stops, found = _find_uses(tokens, list_words(words), model.rules)

    sources: dict[int, Any] = {}
    if not isinstance(given, Corpus):
        wanted = {*documents.tolist(), *range(_ROWS_TO_COMPARE)}
        rows = enumerate(given_documents(embedding, given))
        sources = {row: document for row, document in rows if row in wanted}
    uses = np.column_stack([starts, stops])
    cut = cut_passages(
        tokens, sources, model.rules, documents, uses, window, keep_target
    )
    passages = with_tokens(corpus[documents], cut.as_tokens(tokens.types))
    table = {
        "document": documents,
        "word": found,
        "passage": np.array([" ".join(each) for each in passages], dtype=object),
    }
    names = list(scorer.get_feature_names_out()) if scorer else model.dimension_names
    scores: NDArray[np.floating]
    if not len(documents):
        scores = np.empty((0, len(names)), dtype=np.float64 if scorer else np.float32)
    elif scorer is None:
        scores = model.transform(passages)[:, model.named_columns]
    else:  # An encoder reads capitals and punctuation too.
        written = zip(documents.tolist(), cut.scored, passages, strict=True)
        texts = [
            text if isinstance(sources.get(row), str) else each
            for row, text, each in written
        ]
        shares = tokens_of(passages).lengths / tokens.lengths[documents]
        scores = score_passages(scorer, texts, corpus, documents, shares)[:, np.newaxis]
    for name, column in zip(names, scores.T, strict=True):
        _add_column(table, name, "_score", column.copy())
    _add_column(table, "text", "_as_written", np.array(cut.written, dtype=object))
    _pass_on(table, X, len(corpus), sources)
    return table


def _unwrap(estimator: Any, X: Any) -> tuple[ConceptScorer | None, Any, Any]:
    """Give the scorer if there is one, what holds the word model, and its input."""
    if find_models(estimator, ConceptClassifier):
        raise TypeError(
            "contexts takes a ConceptScorer or a prior embedding, and not a "
            "ConceptClassifier. Pass the classifier's embedding_, and then the table's "
            "text column to its predict_proba."
        )
    if not find_models(estimator, ConceptScorer):
        return None, estimator, embedding_input(estimator, X)
    scorer = find_model(estimator, ConceptScorer, "ConceptScorer")
    given = embedding_input(estimator, X, ConceptScorer)
    if scorer.text_column is not None and not isinstance(given, Corpus):
        given = list(find_documents(given, scorer.text_column))
    return scorer, scorer.embedding_, given


def _add_column(table: Table, name: Any, suffix: str, values: NDArray[Any]) -> None:
    while name in table:
        name = f"{name}{suffix}"
    table[name] = values


def _pass_on(table: Table, X: Any, n_documents: int, sources: dict[int, Any]) -> None:
    """Add the columns of a data frame, other than the documents themselves."""
    if (frame := as_table(X)) is None:
        return
    documents = table["document"]
    for name in dict.fromkeys(frame.names):
        column = frame.get(name)
        if frame.names.count(name) > 1:
            warn(f"X has several columns called {quote(name)}; none is passed on.")
        elif len(column) == n_documents and not _holds_documents(column, sources):
            values = np.asarray(column)
            if values.ndim > 1:
                values = np.fromiter(values, dtype=object, count=len(values))
            _add_column(table, name, "_in_X", values[documents])


def _holds_documents(column: Any, sources: dict[int, Any]) -> bool:
    cells = plain_values(getattr(column, "iloc", column)[:_ROWS_TO_COMPARE])
    return bool(sources) and all(
        isinstance(cell, Iterable) and list(cell) == list(sources[row])
        for row, cell in enumerate(cells)
    )


def _find_uses(
    tokens: Tokens, words: list[str], rules: TextRules
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[Any]]:
    """Give each use's document, its bounds in ``tokens.ids``, and its name."""
    runs_of = find_runs(tokens, words, rules)
    names = {run: name for runs in runs_of.values() for run, name in runs.items()}
    uses = sorted(search_runs(tokens, names))
    used = {name for *_, name in uses}
    if missed := [w for w, runs in runs_of.items() if used.isdisjoint(runs.values())]:
        causes = explain_misses([read_entry(word, rules) for word in missed], rules)
        warn(" ".join([f"Not found in the documents: {name_words(missed)}.", *causes]))
    places = np.array([use[:3] for use in uses], dtype=np.int64).reshape(-1, 3)
    documents, starts, stops = places.T.copy()
    return documents, starts, stops, np.array([use[3] for use in uses], dtype=object)


def find_runs(
    tokens: Tokens, words: Sequence[str], rules: TextRules
) -> dict[str, dict[tuple[str, ...], str]]:
    """Give the runs of tokens that each word, phrase or wildcard stands for, named."""
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"A word must be a string; got {quote(word)}.")
    entries = {str(word): read_entry(word, rules) for word in words}
    index, found = WordIndex(tokens.types), {}
    names_of, phrases = find_entries(entries.values(), index, tokens)
    for word, entry in entries.items():
        names = names_of[entry] + (
            match_words(entry, index) if entry.is_pattern else []
        )
        runs: dict[tuple[str, ...], str] = {(name,): name for name in names}
        found[word] = runs | {run: name for name, run in phrases if (name,) in runs}
    return found


def search_runs(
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
