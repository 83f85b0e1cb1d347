"""Checks of parameters and of stored state, with errors that name the cause."""

import inspect
import math
import numbers
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from skprior._runtime.memory import memory_allowance

# Packages whose frames can lie between a user's line and a warning.
_INTERMEDIARIES = {"skprior", "sklearn", "joblib", "contextlib", "functools"}
# Smaller allocations are not worth asking the operating system about.
_SMALL_ALLOCATION = 1 << 24


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the user's line, however deep in a pipeline or search the call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in _INTERMEDIARIES:
            break
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _is_among(value: object, options: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def _refusal(name: str, wanted: str, also: Collection[object], value: object) -> str:
    others = "".join(f" or {option!r}" for option in also)
    return f"{name} must be {wanted}{others}; got {value!r}."


def check_integer(
    name: str,
    value: Any,
    *,
    low: int,
    high: int | None = None,
    also: Collection[str | None] = (),
) -> None:
    """Require an integer in ``[low, high]``, or one of the values in ``also``."""
    if _is_among(value, also):
        return
    bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    message = _refusal(name, f"an integer {bounds}", also, value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(message)
    if value < low or (high is not None and value > high):
        raise ValueError(message)


def check_real(
    name: str,
    value: Any,
    *,
    low: float = 0.0,
    high: float = math.inf,
    include_low: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Require a finite number above ``low`` and at most ``high``."""
    if _is_among(value, also):
        return
    bounds = f"of at least {low:g}" if include_low else f"above {low:g}"
    if high < math.inf:
        bounds += f" and at most {high:g}"
    message = _refusal(name, f"a finite number {bounds}", also, value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    number = float(value)
    too_low = number < low if include_low else number <= low
    if not math.isfinite(number) or too_low or number > high:
        raise ValueError(message)


def check_option(name: str, value: object, options: Collection[str | None]) -> None:
    if not _is_among(value, options):
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")


def check_verbose(value: object) -> None:
    if not isinstance(value, bool):
        check_integer("verbose", value, low=0, also=["auto"])


def check_fits_in_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse an allocation that the operating system would answer with a kill."""
    if n_bytes < _SMALL_ALLOCATION:
        return
    allowed, source = memory_allowance()
    if n_bytes > 0.8 * allowed:
        raise ValueError(
            f"{what} would take {n_bytes / 1e9:,.1f} GB, and {source} "
            f"{allowed / 1e9:,.1f} GB of memory. {remedy}"
        )


def check_stored_array(
    name: str, value: object, dtype: DTypeLike, shape: tuple[int | None, ...]
) -> None:
    """Require a C-ordered array of this type and shape (``None``: any length)."""
    if not (
        isinstance(value, np.ndarray)
        and value.dtype == np.dtype(dtype)
        and value.ndim == len(shape)
        and all(n in (None, have) for n, have in zip(shape, value.shape, strict=True))
        and value.flags.c_contiguous
    ):
        raise ValueError(
            f"The model is damaged: {name} should be a {np.dtype(dtype)} array of "
            f"shape {shape}."
        )
