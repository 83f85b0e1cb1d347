"""A dict of word vectors that is quick to print."""

from typing import Any

_MOST_PRINTED = 20


def summarise_if_long(vectors: dict[str, Any]) -> dict[str, Any]:
    return _WordVectors(vectors) if len(vectors) > _MOST_PRINTED else vectors


class _WordVectors(dict[str, Any]):
    """Prints as a summary, and is otherwise a plain dict.

    To print an estimator, scikit-learn formats every array in a plain dict several
    times, which takes minutes for a large vocabulary.
    """

    def __repr__(self) -> str:
        return f"<vectors of {len(self):,} words>"

    def __sklearn_clone__(self) -> "_WordVectors":
        return _WordVectors(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # As a plain dict, so that no pickle names this private class.
        return dict, (), None, None, iter(self.items())
