"""Graded anchors from reference texts whose positions are known."""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._corpus.access import tokens_of
from skprior._corpus.reading import read_corpus
from skprior._runtime.parallel import split_by_size
from skprior._runtime.validation import check_integer, check_real, warn
from skprior._text.encoded import EncodedCorpus
from skprior._text.labels import mark_labels, read_codes
from skprior._text.rules import TextRules
from skprior._text.stop_words import find_stop_words
from skprior._text.vocabulary import build_vocabulary
from skprior._text.wildcards import has_wildcard
from skprior.anchors._build import from_scores
from skprior.anchors._entries import clean_word

# Each word is taken to have this many more uses, spread evenly over the references.
_PSEUDO_COUNT = 2.0
# A test at the 5% level: at most 4 of 99 shuffles may do as well as the true positions.
_SHUFFLES, _MOST_AS_GOOD = 99, 4
# Documents that can be given their positions in fewer ways are shuffled in pieces.
_FEWEST_WAYS, _PIECES = 200, 200


def from_documents(
    X: Any,
    y: Any,
    name: str = "dimension",
    *,
    midpoint: float | None = None,
    max_words: int | None = 100,
    min_count: int = 5,
    stop_words: str | Collection[str] | None = None,
    lowercase: bool = True,
    tokenizer: Callable[[str], list[str]] | None = None,
    token_pattern: str | None = None,
    text_column: Any = None,
) -> dict[str, dict[str, Any]]:
    """Build graded anchors from reference texts of known position.

    As in Wordscores (Laver, Benoit and Garry 2003), a word's position is the mean of
    the references' positions, weighted by its share of each one's text. Documents with
    the same position count as one reference. Only the words with the clearest evidence
    become anchors, so none that all references use alike.

    Parameters
    ----------
    X : documents
        Strings, token lists, a DataFrame or a :class:`~skprior.Corpus`.
    y : array-like of shape (n_documents,)
        Each document's position, such as -1 for left and 1 for right. A document
        with NaN or ``None`` is no reference.
    name : str, default="dimension"
        The name of the dimension.
    midpoint : float, default=None
        The position that becomes 0; by default the mean of the distinct positions.
    max_words : int or None, default=100
        The most anchors on each side of the midpoint.
    min_count : int, default=5
        Leave out words that occur less often in the references.
    stop_words : "english" or collection of str, default=None
        Words that must not become anchors.
    lowercase : bool, default=True
        As for the embedding that will use the anchors.
    tokenizer : callable, default=None
        As for that embedding.
    token_pattern : str, default=None
        As for that embedding.
    text_column : str, default=None
        The column to read from a DataFrame that has several with text.

    Returns
    -------
    dict
        The ``anchors`` parameter of an embedding, as ``{name: {"scores": grades}}``.

    Warns
    -----
    UserWarning
        If the words follow the positions no more than they follow shuffled ones, by a
        permutation test at the 5% level. The anchors may then be noise.

    Examples
    --------
    >>> from skprior.anchors import from_documents
    >>> texts = ["we back unions " * 10, "we back markets " * 10]
    >>> from_documents(texts, [-1, 1], name="right")
    {'right': {'scores': {'markets': 1.0, 'unions': -1.0}}}
    """
    check_integer("min_count", min_count, low=1)
    check_integer("max_words", max_words, low=1, also=[None])
    check_real("midpoint", midpoint, low=-math.inf, also=[None])
    rules = TextRules(lowercase, tokenizer, token_pattern)
    corpus = read_corpus(mark_labels(X, y), rules, text_column)
    positions = read_codes("y", y, X, len(corpus))
    is_reference = ~np.isnan(positions) & (tokens_of(corpus).lengths > 0)
    tokens, positions = tokens_of(corpus).select(is_reference), positions[is_reference]
    if len(np.unique(positions)) < 2:
        raise ValueError("y needs references with text at two different positions.")
    stops = find_stop_words(stop_words, rules, tokens.types)
    vocabulary = build_vocabulary(
        tokens,
        min_count=min_count,
        max_features=None,
        stop_words=stops.words,
        phrases=stops.phrases,
    )
    text = EncodedCorpus(tokens, vocabulary.rows, vocabulary.phrases)
    places, evidence = _place_words(text, positions, midpoint)

    grades, listed = {}, list(vocabulary.rows)
    evidence[[not _can_be_anchor(word) for word in listed]] = 0
    for sign in 1, -1:
        strongest = np.argsort(-sign * evidence, kind="stable")[:max_words]
        chosen = strongest[sign * evidence[strongest] > 1e-9]
        if not len(chosen):
            raise ValueError(
                f"No word is typical of the {'high' if sign > 0 else 'low'} positions. "
                "Pass longer references, lower min_count, or move the midpoint."
            )
        grades.update({listed[row]: float(places[row]) for row in chosen})
    if not _beats_chance(text, positions):
        warn(
            "The words of the references follow y no more than they follow shuffled "
            "positions, so these anchors may be noise. Check that y is in the order of "
            "the documents, or pass more references."
        )
    return from_scores(grades, name, graded=True)


def _can_be_anchor(token: str) -> bool:
    """Tell whether a token, listed as an anchor, would stand for itself alone."""
    try:
        return clean_word(token, "X") == token and not has_wildcard(token)
    except ValueError:  # Tokenisers such as spaCy's keep spaces and line breaks.
        return False


def _count_words(text: EncodedCorpus) -> sparse.csr_array:
    """Give the document-term matrix."""
    parts = []
    for part in split_by_size(text.lengths, 1 << 22):
        rows, bounds = text.gather(part)
        shape = len(bounds) - 1, len(text.vocabulary)
        parts.append(sparse.csr_array((np.ones(len(rows)), rows, bounds), shape))
        parts[-1].sum_duplicates()
    return sparse.csr_array(sparse.vstack(parts, format="csr"))


def _place_words(
    text: EncodedCorpus, positions: NDArray[np.float64], midpoint: float | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give each word's position beyond the midpoint, and that over its noise."""
    levels, level_of = np.unique(positions, return_inverse=True)
    sizes, offsets = np.bincount(level_of, text.lengths), levels - levels.mean()
    uses = _count_words(text)
    counts, shares = uses.sum(axis=0), (1 / sizes)[level_of] @ uses
    moments = (offsets / sizes)[level_of] @ uses
    leanings = moments / shares * counts / (counts + _PSEUDO_COUNT)
    places = leanings + (0 if midpoint is None else levels.mean() - midpoint)
    # A word that all references use alike says nothing, wherever the midpoint lies.
    return places, np.clip(places, -abs(leanings), abs(leanings)) * np.sqrt(counts)


def _beats_chance(text: EncodedCorpus, positions: NDArray[np.float64]) -> bool:
    """Test whether any words follow the positions, by shuffling whole documents."""
    n_alike = np.unique(positions, return_counts=True)[1]
    log_ways = math.lgamma(len(text) + 1) - sum(map(math.lgamma, n_alike + 1))
    if log_ways < math.log(_FEWEST_WAYS):
        text, source = text.cut(max(1, int(text.lengths.sum()) // _PIECES))
        positions = positions[source]
    uses = _count_words(text)
    lengths = uses @ np.ones(uses.shape[1])
    noise = np.sqrt(np.bincount(uses.indices, uses.data**2, uses.shape[1]))

    def strength(y: NDArray[np.float64]) -> float:
        # The fourth power lets a few telling words outweigh thousands of idle ones.
        y = y - np.average(y, weights=lengths)
        return np.sum(np.square(np.square(y @ uses / np.maximum(noise, 1))))

    positions = positions / np.abs(positions).max()
    found, rng = strength(positions), np.random.default_rng(0)
    as_good = sum(
        strength(rng.permutation(positions)) >= found for _ in range(_SHUFFLES)
    )
    return as_good <= _MOST_AS_GOOD
