"""What a pickled Corpus holds: builtins and arrays, or a path and a selection."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus.folder import SavedCorpus, reopen_folder
from skprior._corpus.packing import CorpusParts, unpack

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
    opened: SavedCorpus | None = None

    def open(self) -> SavedCorpus:
        if self.opened is None:
            self.opened = reopen_folder(self.path, self.checksum)
        return self.opened

    def parts(self) -> CorpusParts:
        parts = self.open().parts
        return parts if self.rows is None else parts.select(self.rows)

    def select(self, key: Any) -> "Origin":
        rows = np.arange(len(self.parts().tokens)) if self.rows is None else self.rows
        return replace(self, rows=np.ascontiguousarray(rows[key]))


def get_state(corpus: Any) -> dict[str, Any]:
    origin = corpus._origin
    if origin is not None and (origin.opened is None or origin.opened.is_on_disk()):
        place = {"path": str(origin.path), "checksum": origin.checksum}
        return {"version": STATE_VERSION, **place, "rows": origin.rows}
    parts: CorpusParts = corpus._parts
    # A whole corpus keeps its array, which joblib then sends to its workers once.
    is_whole = origin is None and parts.is_whole()
    parts = parts.with_own_labels() if is_whole else parts.packed()
    tokens, times, categories = parts.tokens, parts.times, parts.categories
    return {
        "version": STATE_VERSION,
        **parts.tokenisation.to_entries(),
        "ids": tokens.ids,
        "starts": tokens.starts,
        "stops": tokens.stops,
        "words": tokens.types,
        "times": times and (times.values, times.labels),
        "categories": categories and (categories.codes, categories.levels.tolist()),
    }


def set_state(corpus: Any, state: dict[str, Any]) -> None:
    version = state.get("version")
    if version not in range(1, STATE_VERSION + 1):
        raise ValueError(
            f"This Corpus was pickled with state version {version!r}, and this skprior "
            f"reads versions up to {STATE_VERSION}. If it comes from a newer release, "
            "upgrade skprior."
        )
    if "path" in state:
        corpus._origin = Origin(Path(state["path"]), state["checksum"], state["rows"])
        return
    try:
        corpus._parts = unpack(state)
    except ValueError as error:
        cause = str(error).rstrip(".")
        raise ValueError(f"The pickled Corpus is damaged: {cause}.") from None
