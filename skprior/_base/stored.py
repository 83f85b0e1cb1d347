"""Estimators with explicit, versioned state, and fits that are all or nothing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from skprior._runtime.public import public
from skprior._runtime.records import to_state

__all__ = ["Schema", "State", "StoredEstimator", "public", "summarise_if_long"]

State = dict[str, Any]

_VERSION_KEY = "_skprior_state_version"
ORDER_KEY = "_skprior_anchor_order"
_MOST_PRINTED = 20


@dataclass(frozen=True)
class Schema:
    """What a class stores, how older states get there, and its unusual parameters.

    ``fitted`` names the attributes that every fit sets; the first is one that every
    version has had. Only some fits set the ``optional`` ones. ``derived`` ones are
    never stored: ``_rebuild`` makes them on load.
    ``migrations[i]`` changes a state of version ``i + 1`` into the next, in place.
    It gives each new parameter the value that keeps the old behaviour.

    ``shared`` parameters hold vectors or encoders, which a fit only reads: ``clone``
    does not copy them, nor does printing format them.
    ``ordered`` ones are dicts whose order matters.
    ``records[name](state)`` makes a dataclass of the dict that it is stored as.
    ``savers[name](value, model)`` gives what a model file holds of a value, where
    ``model`` is the estimator that was fitted with it, or None.
    """

    fitted: tuple[str, ...]
    optional: tuple[str, ...] = ()
    derived: tuple[str, ...] = ()
    migrations: tuple[Callable[[State], None], ...] = ()
    shared: tuple[str, ...] = ()
    ordered: tuple[str, ...] = ()
    records: Mapping[str, Callable[[State], Any]] = field(default_factory=dict)
    savers: Mapping[str, Callable[[Any, Any], Any]] = field(default_factory=dict)

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def is_fitted(self, state: Mapping[str, Any]) -> bool:
        """Tell a fitted state of any version, whatever attributes a user has added."""
        return self.fitted[0] in state


class _LongDict(dict[str, Any]):
    """Prints as a summary, and is otherwise a plain dict.

    To print an estimator, scikit-learn formats every array in a plain dict several
    times, which takes minutes for a large vocabulary.
    """

    def __repr__(self) -> str:
        return f"<vectors of {len(self):,} words>"

    def __sklearn_clone__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # As a plain dict, so that no pickle names this private class.
        return dict, (), None, None, iter(self.items())


def summarise_if_long(vectors: Any) -> Any:
    is_plain = isinstance(vectors, dict) and not isinstance(vectors, _LongDict)
    return _LongDict(vectors) if is_plain and len(vectors) > _MOST_PRINTED else vectors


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
        """Raise ValueError unless the stored state is whole and safe for kernels.

        This runs before ``_rebuild``, so it must not read derived attributes.
        """

    def _rebuild(self) -> None:
        """Set the schema's derived attributes from the stored ones."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get this estimator's parameters.

        Parameters
        ----------
        deep : bool, default=True
            Include the parameters of nested estimators.

        Returns
        -------
        dict
            Values by name. A long dict of vectors is given as an equal one that
            prints as a summary.
        """
        # scikit-learn prints an estimator from these, in a pipeline too.
        return {
            name: summarise_if_long(value) if name in self._schema.shared else value
            for name, value in super().get_params(deep).items()
        }

    def __sklearn_clone__(self) -> Self:
        shared = {
            name: value
            for name, value in vars(self).items()
            if name in self._schema.shared and not isinstance(value, BaseEstimator)
        }
        without = type(self)(**self.get_params(deep=False))
        without.__dict__ = vars(self) | dict.fromkeys(shared)
        clone = super(StoredEstimator, without).__sklearn_clone__()
        clone.__dict__.update(shared)
        return clone

    def __getstate__(self) -> State:
        schema = self._schema
        state = {
            name: to_state(value) if name in schema.records else value
            for name, value in super().__getstate__().items()
            if name not in schema.derived
        }
        # A cached pipeline knows a step by joblib's hash of this state. That ignores
        # the order of a dict, which may be the order of the output's columns.
        for name in schema.ordered:
            if isinstance(state.get(name), Mapping):
                state.setdefault(ORDER_KEY, []).extend(state[name])
        return {**state, _VERSION_KEY: schema.version}

    def __setstate__(self, state: State) -> None:
        # A pickle can run any code, so checking it would protect nobody.
        self._set_migrated(state)
        if self._schema.is_fitted(vars(self)):
            self._rebuild()

    def _set_untrusted(self, state: State) -> None:
        """Take the state of a model file, and check it before anything uses it."""
        self._set_migrated(state)
        parameters = signature(type(self)).parameters
        if missing := [name for name in parameters if name not in vars(self)]:
            raise ValueError(f"It lacks the parameters {missing}.")
        if self._check_stored():
            self._rebuild()

    def _check_stored(self) -> bool:
        """Check the fitted state if there is any, and tell whether there is."""
        missing = [name for name in self._schema.fitted if name not in vars(self)]
        if len(missing) == len(self._schema.fitted):
            return False
        if missing:
            raise ValueError(f"The model is damaged: it lacks {missing}.")
        self._check_state()
        return True

    def _set_migrated(self, state: State) -> None:
        state, schema = dict(state), self._schema
        state.pop(ORDER_KEY, None)
        version = state.pop(_VERSION_KEY, None)
        if type(version) is not int or not 1 <= version <= schema.version:
            raise ValueError(
                f"This {type(self).__name__} was stored with state version "
                f"{version!r}, and this skprior reads versions up to {schema.version}. "
                "If it comes from a newer release, upgrade skprior."
            )
        for migrate in schema.migrations[version - 1 :]:
            migrate(state)
        for name, load in schema.records.items():
            if state.get(name) is not None:
                state[name] = load(state[name])
        super().__setstate__(state)


def file_state(estimator: StoredEstimator, fitted: Any = None) -> State:
    """Give what a model file holds. ``fitted`` is a clone that was fitted for it."""
    estimator._check_stored()
    state = estimator.__getstate__()
    state.pop(ORDER_KEY, None)
    schema, model = estimator._schema, estimator if fitted is None else fitted
    model = model if schema.is_fitted(vars(model)) else None
    for name, saver in schema.savers.items():
        if name in state:
            state[name] = saver(state[name], model)
    return state


def from_file_state(cls: type[StoredEstimator], state: State) -> StoredEstimator:
    """Build an estimator as unpickling would, but check its state before any use."""
    estimator = cls.__new__(cls)
    estimator._set_untrusted(state)
    return estimator
