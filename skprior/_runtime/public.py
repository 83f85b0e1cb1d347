"""Pickle instances under their class's public name, such as ``skprior.Corpus``.

Pickle names a class by its ``__module__``, which would freeze private paths into
users' files. Changing ``__module__`` instead would hide the source from ``inspect``.
"""

import copyreg
import functools
import pkgutil
from dataclasses import dataclass
from typing import Any, TypeVar

Public = TypeVar("Public", bound=type)


def public(cls: Public) -> Public:
    """Mark a class that ``skprior`` exports. Subclasses are pickled as usual."""
    copyreg.pickle(cls, _reduce)
    return cls


def _reduce(instance: Any) -> Any:
    return _Allocator(type(instance)), (), instance.__getstate__()


@dataclass
class _Allocator:
    """Makes an empty instance, and is pickled in terms of the standard library."""

    cls: type

    def __call__(self) -> Any:
        return object.__new__(self.cls)

    def __reduce__(self) -> Any:
        return functools.partial, (object.__new__, _Exported(self.cls.__name__))


@dataclass
class _Exported:
    """Is unpickled as ``skprior.<name>``."""

    name: str

    def __reduce__(self) -> Any:
        return pkgutil.resolve_name, (f"skprior:{self.name}",)
