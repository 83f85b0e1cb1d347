"""Estimators with explicit, versioned state, and fits that are all or nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from sklearn.base import BaseEstimator

State = dict[str, Any]

_VERSION_KEY = "_skprior_state_version"

Public = TypeVar("Public", bound=type)


def public(cls: Public) -> Public:
    """Name a class ``skprior.<name>``, so that pickles hold no private path."""
    cls.__module__ = "skprior"
    return cls


@dataclass(frozen=True)
class Schema:
    """What a class stores beside its parameters, and how older states get there.

    ``fitted`` names the attributes that every fit sets, and ``optional`` those that
    only some do. ``derived`` ones are never stored: ``_rebuild`` makes them on load.
    ``migrations[i]`` changes a state of version ``i + 1`` into the next, in place.
    It gives each new parameter the value that keeps the old behaviour.
    """

    fitted: tuple[str, ...]
    optional: tuple[str, ...] = ()
    derived: tuple[str, ...] = ()
    migrations: tuple[Callable[[State], None], ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1


def is_fitted_state(state: State) -> bool:
    return any(name.endswith("_") and not name.startswith("__") for name in state)


class StoredEstimator(BaseEstimator):
    """An estimator whose ``_schema`` says what is stored of it."""

    _schema: ClassVar[Schema]

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Start from no fitted state, and put the old one back on any failure."""
        before, schema = dict(vars(self)), self._schema
        try:
            for name in before:
                if name.endswith("_") or name in schema.optional + schema.derived:
                    delattr(self, name)
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _check_state(self) -> None:
        """Raise ValueError unless the fitted state is whole and safe for kernels."""

    def _rebuild(self) -> None:
        """Set the schema's derived attributes from the stored ones."""

    def __getstate__(self) -> State:
        schema = self._schema
        state = {
            name: value
            for name, value in super().__getstate__().items()
            if name not in schema.derived
        }
        return {**state, _VERSION_KEY: schema.version}

    def __setstate__(self, state: State) -> None:
        state, schema = dict(state), self._schema
        version = state.pop(_VERSION_KEY, None)
        if type(version) is not int or not 1 <= version <= schema.version:
            raise ValueError(
                f"This {type(self).__name__} was stored with state version "
                f"{version!r}, and this skprior reads versions up to {schema.version}. "
                "If it comes from a newer release, upgrade skprior."
            )
        for migrate in schema.migrations[version - 1 :]:
            migrate(state)
        super().__setstate__(state)
        if is_fitted_state(state):
            if missing := [name for name in schema.fitted if name not in state]:
                raise ValueError(f"The model is damaged: it lacks {missing}.")
            self._rebuild()
