"""Typed parts of a fitted state, which are stored as dicts of builtins and arrays."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from skprior._runtime.validation import check_stored_array

_LARGEST_VALUE = 1e15


def to_state(value: Any) -> Any:
    """Turn dataclasses, also those within dataclasses and dicts, into dicts."""
    if is_dataclass(value):
        return {f.name: to_state(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, dict):
        return {key: to_state(each) for key, each in value.items()}
    return value


def require(holds: object) -> None:
    if not holds:
        raise ValueError("The model is damaged: its fitted attributes disagree.")


def check_floats(name: str, values: Any, *shape: int | None) -> None:
    """Require a float32 array of this shape, whose sums cannot overflow."""
    check_stored_array(name, values, np.float32, shape)
    require(values.min(initial=0) > -_LARGEST_VALUE)
    require(values.max(initial=0) < _LARGEST_VALUE)


def are_strings(values: object) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(v, str) for v in values)
