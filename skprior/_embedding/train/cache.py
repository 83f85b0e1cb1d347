"""The ``memory`` parameter: joblib keeps the views under a hash of their inputs."""

import hashlib
import os
import sys
from collections.abc import Callable
from typing import Any

import joblib
from sklearn.utils.validation import check_memory

from skprior._embedding.consensus.scores import Views
from skprior._native.dispatch import active_variant
from skprior._runtime.parallel import split_by_size
from skprior._text.encoded import EncodedCorpus

_TOKENS_AT_ONCE = 1 << 22


def open_memory(memory: Any) -> joblib.Memory | None:
    if memory is None:
        return None
    return check_memory(
        os.fspath(memory) if isinstance(memory, os.PathLike) else memory
    )


def storable_memory(memory: Any, model: object) -> Any:
    """Give the folder, which is all that a model file holds of a cache."""
    folder = getattr(memory, "location", memory)
    return os.fspath(folder) if isinstance(folder, os.PathLike) else folder


def cached_views(
    memory: joblib.Memory,
    text: EncodedCorpus,
    settings: object,
    fit: Callable[[], Views],
) -> Views:
    """Call ``fit`` unless the cache has its result for this text and these settings."""
    tokens = hashlib.sha256()
    for part in split_by_size(text.lengths, _TOKENS_AT_ONCE):
        for array in text.gather(part):
            tokens.update(array.data)
    build = sys.modules["skprior"].__version__, active_variant()
    words = ascii(list(text.vocabulary))
    # joblib writes a call's arguments into the folder, so it gets only their hash.
    key = joblib.hash([build, repr(settings), words, text.lengths, tokens.digest()])
    views: Views = memory.cache(_fit_views, ignore=["fit"])(key, fit)
    return views


def _fit_views(key: str, fit: Callable[[], Views]) -> Views:
    return fit()
