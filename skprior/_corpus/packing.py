"""Tokens, times and categories on their way out of the process, and back in."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.parallel import split_by_size
from skprior._text.categories import Categories, parse_categories
from skprior._text.encoded import EncodedCorpus
from skprior._text.times import Times
from skprior._text.tokens import Tokens

_TIME_DTYPES = ("int64", "float64", "datetime64[D]", "datetime64[us]")
_TOKENS_PER_PIECE = 1 << 22


def is_whole(tokens: Tokens) -> bool:
    """Tell whether the documents fill their array of ids, which then has no others."""
    stops = np.append(0, tokens.stops)
    return stops[-1] == len(tokens.ids) and np.array_equal(tokens.starts, stops[:-1])


def pack_in_pieces(tokens: Tokens) -> tuple[list[str], Iterator[NDArray[np.int32]]]:
    """Give the words that these documents use, and their ids among those, in order."""
    all_words = {word: i for i, word in enumerate(tokens.types)}
    used = np.flatnonzero(EncodedCorpus(tokens, all_words).count_words())
    words = {tokens.types[old]: new for new, old in enumerate(used.tolist())}
    encoded = EncodedCorpus(tokens, words)
    parts = split_by_size(tokens.lengths, _TOKENS_PER_PIECE)
    return list(words), (encoded.gather(part)[0] for part in parts)


def pack(tokens: Tokens) -> Tokens:
    """Copy these documents, and no others, into memory."""
    bounds = np.append(0, np.cumsum(tokens.lengths))
    ids = np.empty(bounds[-1], dtype=np.int32)
    words, pieces = pack_in_pieces(tokens)
    filled = 0
    for piece in pieces:
        ids[filled : filled + len(piece)] = piece
        filled += len(piece)
    return Tokens(ids, bounds[:-1], bounds[1:], words)


def unpack_tokens(ids: Any, starts: Any, stops: Any, words: Any) -> Tokens:
    """Build tokens from stored parts, checking all that kernels take on trust."""
    if not (
        isinstance(words, list)
        and set(map(type, words)) <= {str}
        and len(set(words)) == len(words)
    ):
        raise ValueError("its words are not distinct strings")
    ids = _native_vector("ids", ids, ["int32"])
    starts = _native_vector("document bounds", starts, ["int64"])
    stops = _native_vector("document bounds", stops, ["int64"])
    if len(starts) != len(stops) or not np.all(
        (starts >= 0) & (starts <= stops) & (stops <= len(ids))
    ):
        raise ValueError("a document lies outside its tokens")
    unsigned = ids.view(np.uint32)  # Negative ids become too large.
    for start in range(0, len(ids), _TOKENS_PER_PIECE):
        if unsigned[start : start + _TOKENS_PER_PIECE].max() >= len(words):
            raise ValueError("a token lies outside its words")
    return Tokens(ids, starts, stops, words)


def unpack_times(values: Any, labels: Any, n_documents: int) -> Times:
    values = _native_vector("times", values, _TIME_DTYPES)
    if len(values) != n_documents or not np.isfinite(values).all():
        raise ValueError("a document has no time")
    if labels is not None and not (
        isinstance(labels, list)
        and all(isinstance(label, str) for label in labels)
        and values.dtype == np.int64
        and np.all((values >= 0) & (values < len(labels)))
    ):
        raise ValueError("a time lies outside its categories")
    return Times(values, labels)


def unpack_categories(codes: Any, labels: Any, n_documents: int) -> Categories:
    codes = _native_vector("categories", codes, ["int64"])
    if not isinstance(labels, list):
        raise ValueError("its categories have no names")
    names = parse_categories(labels, quiet=True).labels
    if names.tolist() != labels:
        raise ValueError("its categories are not distinct and sorted")
    if len(codes) != n_documents or not np.all((codes >= 0) & (codes < len(labels))):
        raise ValueError("a document has no category")
    return Categories(codes, names)


def _native_vector(name: str, array: Any, dtypes: Any) -> NDArray[Any]:
    if not (
        isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype.name in dtypes
    ):
        raise ValueError(f"its {name} are not a row of {' or '.join(dtypes)}")
    return np.require(np.asarray(array), array.dtype.name, ["C", "A"])
