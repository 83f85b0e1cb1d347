"""What a pickled Corpus holds: builtins and arrays, or a path and a selection."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.folder import SavedCorpus, reopen_folder
from skprior._corpus.packing import (
    is_whole,
    pack,
    unpack_categories,
    unpack_times,
    unpack_tokens,
)
from skprior._text.categories import Categories
from skprior._text.rules import Tokenisation
from skprior._text.times import Times
from skprior._text.tokens import Tokens

STATE_VERSION = 2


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
    keeps_categories: bool = True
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

    def categories(self) -> Categories | None:
        found = self.open().categories
        return found if found is None or self.rows is None else found.select(self.rows)

    def select(self, key: Any) -> "Origin":
        rows = np.arange(len(self.open().tokens)) if self.rows is None else self.rows
        return replace(self, rows=np.ascontiguousarray(rows[key]))


def get_state(corpus: Any) -> dict[str, Any]:
    state: dict[str, Any] = {"version": STATE_VERSION}
    origin = corpus._origin
    by_path = origin is not None and (
        origin.opened is None or origin.opened.is_on_disk()
    )
    if by_path:
        state.update(path=str(origin.path), checksum=origin.checksum, rows=origin.rows)
    else:
        state.update(corpus._tokenisation.to_entries())
        tokens = corpus._tokens
        # A whole corpus keeps its array, which joblib then sends to its workers once.
        if origin is not None or not is_whole(tokens):
            tokens = pack(tokens)
        state.update(
            ids=tokens.ids, starts=tokens.starts, stops=tokens.stops, words=tokens.types
        )
    if not (by_path and origin.keeps_times):
        times = corpus._own_times()
        state["times"] = times and (times.values, times.labels)
    if not (by_path and origin.keeps_categories):
        found = corpus._own_categories()
        state["categories"] = found and (found.codes, found.labels.tolist())
    return state


def set_state(corpus: Any, state: dict[str, Any]) -> None:
    version = state.get("version")
    if version not in range(1, STATE_VERSION + 1):
        raise ValueError(
            f"This Corpus was pickled with state version {version!r}, and this skprior "
            f"reads versions up to {STATE_VERSION}. If it comes from a newer release, "
            "upgrade skprior."
        )
    if version == 1:
        state = {**state, **Tokenisation.NEW_IN_2, "categories": None}
    try:
        if "path" in state:
            corpus._origin = Origin(
                Path(state["path"]),
                state["checksum"],
                state["rows"],
                keeps_times="times" not in state,
                keeps_categories="categories" not in state,
            )
        else:
            corpus._tokenisation = Tokenisation.from_entries(state)
            parts = [state[name] for name in ["ids", "starts", "stops", "words"]]
            corpus._tokens = unpack_tokens(*parts)
        if "times" in state:
            corpus._times = _unpack(unpack_times, state["times"], state)
        if "categories" in state:
            corpus._categories = _unpack(unpack_categories, state["categories"], state)
    except ValueError as error:
        raise ValueError(f"The pickled Corpus is damaged: {error}.") from None


def _unpack(unpack: Callable[..., Any], column: Any, state: dict[str, Any]) -> Any:
    if column is None:
        return None
    values, labels = column
    return unpack(values, labels, len(state.get("starts", values)))
