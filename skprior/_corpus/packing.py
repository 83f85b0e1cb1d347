"""The parts of a corpus, on their way out of the process and back in."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.parallel import split_by_size
from skprior._text.encoded import EncodedCorpus
from skprior._text.labels import Factor, read_categories
from skprior._text.rules import Tokenisation
from skprior._text.times import Times
from skprior._text.tokens import Spill, Tokens

_TIME_DTYPES = ("int64", "float64", "datetime64[D]", "datetime64[us]")
_TOKENS_PER_PIECE = 1 << 22


@dataclass(frozen=True)
class CorpusParts:
    """All that a corpus holds."""

    tokens: Tokens
    tokenisation: Tokenisation
    times: Times | None = None
    categories: Factor | None = None

    def __post_init__(self) -> None:
        times = self.times.values if self.times else None
        codes = self.categories.codes if self.categories else None
        n_documents = len(self.tokens)
        for name, column in [("times", times), ("categories", codes)]:
            if column is not None and len(column) != n_documents:
                raise ValueError(
                    f"{name} has {len(column)} entries for {n_documents} documents."
                )

    def select(self, documents: Any) -> "CorpusParts":
        return CorpusParts(
            self.tokens.select(documents),
            self.tokenisation,
            self.times and self.times.select(documents),
            self.categories and self.categories.select(documents),
        )

    def is_whole(self) -> bool:
        """Tell whether the documents fill their array of ids, as no selection does."""
        tokens, edges = self.tokens, np.append(0, self.tokens.stops)
        return edges[-1] == len(tokens.ids) and np.array_equal(
            tokens.starts, edges[:-1]
        )

    def with_own_labels(self) -> "CorpusParts":
        """Leave out the times and categories that only other documents have."""
        times = (
            self.times if self.is_whole() else self.times and self.times.hide_unused()
        )
        categories = self.categories and self.categories.compact()
        return replace(self, times=times, categories=categories)

    def packed(self) -> "CorpusParts":
        """Copy these documents, and nothing of any others, into memory."""
        bounds = np.append(0, np.cumsum(self.tokens.lengths))
        buffer = bytearray()
        words = pack_in_pieces(self.tokens, lambda piece: buffer.extend(piece.data))
        ids = np.frombuffer(buffer, np.int32)
        tokens = Tokens(ids, bounds[:-1], bounds[1:], words)
        return replace(self.with_own_labels(), tokens=tokens)


def pack_in_pieces(tokens: Tokens, spill: Spill) -> list[str]:
    """Give the words that these documents use, and ``spill`` their ids among those."""
    all_words = {word: i for i, word in enumerate(tokens.types)}
    used = np.flatnonzero(EncodedCorpus(tokens, all_words).count_words())
    words = {tokens.types[old]: new for new, old in enumerate(used.tolist())}
    encoded = EncodedCorpus(tokens, words)
    for part in split_by_size(tokens.lengths, _TOKENS_PER_PIECE):
        spill(encoded.gather(part)[0])
    return list(words)


def unpack(state: dict[str, Any]) -> CorpusParts:
    """Build the parts from a pickle or a folder, checking all that kernels trust."""
    if state["version"] == 1:
        state = {**state, "token_pattern": None, "spelling": 1, "categories": None}
    return CorpusParts(
        _unpack_tokens(*map(state.get, ["ids", "starts", "stops", "words"])),
        Tokenisation.from_entries(state),
        state["times"] and _unpack_times(*state["times"]),
        state["categories"] and _unpack_categories(*state["categories"]),
    )


def _unpack_tokens(ids: Any, starts: Any, stops: Any, words: Any) -> Tokens:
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


def _unpack_times(values: Any, labels: Any) -> Times:
    values = _native_vector("times", values, _TIME_DTYPES)
    if not np.isfinite(values).all():
        raise ValueError("a document has no time")
    if labels is not None and not (
        isinstance(labels, list)
        and all(isinstance(label, str) for label in labels)
        and values.dtype == np.int64
        and np.all((values >= 0) & (values < len(labels)))
    ):
        raise ValueError("a time lies outside its categories")
    return Times(values, labels)


def _unpack_categories(codes: Any, labels: Any) -> Factor:
    codes = _native_vector("categories", codes, ["int64"])
    if not isinstance(labels, list):
        raise ValueError("its categories have no names")
    names = read_categories(labels, check=False).levels
    if names.tolist() != labels:
        raise ValueError("its categories are not distinct and sorted")
    if not np.all((codes >= 0) & (codes < len(labels))):
        raise ValueError("a document has no category")
    return Factor(names, codes)


def _native_vector(name: str, array: Any, dtypes: Any) -> NDArray[Any]:
    if not (
        isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype.name in dtypes
    ):
        raise ValueError(f"its {name} are not a row of {' or '.join(dtypes)}")
    return np.require(np.asarray(array), array.dtype.name, ["C", "A"])
