"""What a pickled Corpus holds: builtins and arrays, or a path and a selection."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.folder import SavedCorpus, reopen_folder
from skprior._corpus.packing import pack, unpack_times, unpack_tokens
from skprior._text.times import Times
from skprior._text.tokens import Tokens

STATE_VERSION = 1


@dataclass
class Origin:
    """The saved corpus that documents come from, and their rows in it (None: all).

    An unpickled origin opens its folder only when it is used. A scheduler that passes
    it on then needs no access, and a missing folder fails a task, not a worker.
    """

    path: Path
    checksum: str
    rows: NDArray[np.int64] | None = None
    keeps_times: bool = True
    opened: SavedCorpus | None = None

    def open(self) -> SavedCorpus:
        if self.opened is None:
            self.opened = reopen_folder(self.path, self.checksum)
        return self.opened

    def tokens(self) -> Tokens:
        tokens = self.open().tokens
        return tokens if self.rows is None else tokens.select(self.rows)

    def times(self) -> Times | None:
        times = self.open().times
        return times if times is None or self.rows is None else times.select(self.rows)

    def select(self, key: Any) -> "Origin":
        rows = np.arange(len(self.open().tokens)) if self.rows is None else self.rows
        return replace(self, rows=np.ascontiguousarray(rows[key]))


def get_state(corpus: Any) -> dict[str, Any]:
    state = {
        "version": STATE_VERSION,
        "lowercase": corpus._lowercase,
        "tokenizer": corpus._tokenizer_name,
    }
    origin = corpus._origin
    if origin is not None and (origin.opened is None or origin.opened.is_on_disk()):
        state.update(path=str(origin.path), checksum=origin.checksum, rows=origin.rows)
        if origin.keeps_times:
            return state
    else:
        tokens = corpus._tokens
        # Folds keep the shared array, which joblib then sends to its workers once.
        if origin is not None or 2 * tokens.lengths.sum() < len(tokens.ids):
            tokens = pack(tokens)
        state.update(
            ids=tokens.ids, starts=tokens.starts, stops=tokens.stops, words=tokens.types
        )
    times = corpus._times
    state["times"] = None if times is None else (times.values, times.labels)
    return state


def set_state(corpus: Any, state: dict[str, Any]) -> None:
    if state.get("version") != STATE_VERSION:
        raise ValueError(
            f"This Corpus was pickled with state version {state.get('version')!r}, and "
            f"this skprior reads version {STATE_VERSION}. If it comes from a newer "
            "release, upgrade skprior."
        )
    corpus._lowercase, corpus._tokenizer_name = state["lowercase"], state["tokenizer"]
    times = state.get("times")
    try:
        if "path" in state:
            corpus._origin = Origin(
                Path(state["path"]),
                state["checksum"],
                state["rows"],
                keeps_times="times" not in state,
            )
        else:
            parts = [state[name] for name in ["ids", "starts", "stops", "words"]]
            corpus._tokens = unpack_tokens(*parts)
        if times is not None:
            values, labels = times
            n_documents = len(state.get("starts", values))
            corpus._times = unpack_times(values, labels, n_documents)
        elif "times" in state:
            corpus._times = None
    except ValueError as error:
        raise ValueError(f"The pickled Corpus is damaged: {error}.") from None
