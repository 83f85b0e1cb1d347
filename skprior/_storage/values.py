"""Estimators and all that they hold, to JSON and arrays and back.

Strings, numbers, booleans, None and lists stand for themselves. Anything else is an
object with one entry, whose key says what its value is. Reading calls nothing that a
file names, except the package's own estimators.
"""

import datetime
import math
import numbers
import sys
from collections.abc import Callable, Mapping, MappingView, Sequence, Set
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.frozen import FrozenEstimator

from skprior._base.stored import StoredEstimator, file_state, from_file_state
from skprior._storage.archive import ARRAY_KINDS

_PLAIN = {type(None), bool, int, str}
_BIT_GENERATORS = ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"]
# Where scikit-learn keeps what set_output, set_fit_request and its like were told.
# These names are private to it, so a file has the settings under names of its own.
_OUTPUT = "_sklearn_output_config"
_REQUESTS = "_metadata_request"
_ROUTED_METHODS = ["fit", "transform", "score"]


def estimator_class(name: str) -> type[StoredEstimator] | None:
    found = vars(sys.modules["skprior"]).get(name)
    is_ours = isinstance(found, type) and issubclass(found, StoredEstimator)
    return found if is_ours else None


def _is_ours(value: Any) -> TypeGuard[StoredEstimator]:
    return estimator_class(type(value).__name__) is type(value)


class Writer:
    """Describes values in JSON, and sets their arrays aside."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._numbers: dict[int, int] = {}
        self._matrices: list[NDArray[Any]] = []

    def write(self, value: Any, where: str) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, np.ndarray | np.generic):
            return self._numpy(value, where)
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real):
            number = float(value)
            return number if math.isfinite(number) else {"float": repr(number)}
        if isinstance(value, range):
            return {"range": [value.start, value.stop, value.step]}
        if isinstance(value, datetime.date):
            kind = "datetime" if isinstance(value, datetime.datetime) else "date"
            return {kind: value.isoformat()} if value == value else None
        if isinstance(value, np.random.RandomState):
            return {"RandomState": self.write(value.get_state(legacy=False), where)}
        if isinstance(value, np.random.Generator):
            return {"Generator": self.write(value.bit_generator.state, where)}
        # Before any hasattr, which a FrozenEstimator passes on to what it holds.
        if type(value) is FrozenEstimator:
            return {"FrozenEstimator": self.write(value.estimator, where)}
        if _is_ours(value):
            return {"estimator": self._estimator(value, where)}
        if isinstance(value, Mapping):
            return self._mapping(list(value), list(value.values()), where)
        if isinstance(value, Set) and not isinstance(value, MappingView):
            kind = "frozenset" if isinstance(value, frozenset) else "set"
            return {kind: self._each(sorted(value, key=repr), where)}
        if isinstance(value, tuple):
            return {"tuple": self._each(value, where)}
        if isinstance(value, Sequence | MappingView) and not isinstance(value, bytes):
            return self._each(value, where)
        return self._foreign(value, where)

    def _each(self, values: Any, where: str) -> list[Any]:
        return [v if type(v) in _PLAIN else self.write(v, where) for v in values]

    def _numpy(self, value: Any, where: str) -> Any:
        if value.dtype.kind in "OT":
            return {"objects": [list(value.shape), self._each(value.ravel(), where)]}
        if value.dtype.kind not in ARRAY_KINDS:
            raise _refusal(value, where)
        if isinstance(value, np.str_):
            return str(value)
        if isinstance(value, np.generic):
            return {"scalar": self._numpy(np.array(value), where)}
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self.arrays)
            self.arrays.append(value)
        return {"array": self._numbers[id(value)]}

    def _mapping(self, keys: list[Any], values: list[Any], where: str) -> Any:
        # Word vectors go in as one matrix, not as a million small arrays.
        if len(values) > 1 and all(
            isinstance(row, np.ndarray)
            and row.ndim == 1
            and row.dtype.kind == "f"
            and (row.shape, row.dtype) == (values[0].shape, values[0].dtype)
            for row in values
        ):
            rows = self._numpy(self._shared(np.stack(values)), where)
            return {"dict": [self._each(keys, where), rows]}
        return {"dict": [self._each(keys, where), self._each(values, where)]}

    def _shared(self, matrix: NDArray[Any]) -> NDArray[Any]:
        """Give an equal earlier matrix, since a bootstrap holds its tables twice."""
        for earlier in self._matrices:
            if earlier.dtype == matrix.dtype and np.array_equal(earlier, matrix):
                return earlier
        self._matrices.append(matrix)
        return matrix

    def _foreign(self, value: Any, where: str) -> Any:
        """Store other libraries' containers by content, so that loading needs none."""
        if type(value).__module__.partition(".")[0] in ("pandas", "polars"):
            if hasattr(value, "start_time") and not hasattr(value, "__len__"):
                return self.write(value.start_time, where)
            is_column = hasattr(value, "__len__") and np.ndim(value) == 1
            # A Series of vectors is a mapping from its index.
            if is_column and not any(np.ndim(item) for item in value):
                return self._each(list(value), where)
        if hasattr(value, "keys") and hasattr(value, "__getitem__"):
            keys = list(value.keys())
            return self._mapping(keys, [value[key] for key in keys], where)
        raise _refusal(value, where)

    def _estimator(
        self, estimator: StoredEstimator, where: str, fitted: Any = None
    ) -> dict[str, Any]:
        """Describe an estimator. ``fitted`` is a clone that was fitted for it."""
        state = file_state(estimator, fitted)
        entry: dict[str, Any] = {"class": type(estimator).__name__}
        if output := state.pop(_OUTPUT, {}).get("transform"):
            entry["output"] = output
        if state.pop(_REQUESTS, None) is not None:
            routing = estimator.get_metadata_routing()
            requests = {m: getattr(routing, m).requests for m in _ROUTED_METHODS}
            entry["requests"] = {m: asked for m, asked in requests.items() if asked}
        entry["state"] = described = {}
        for name in sorted(state):
            value: Any = state[name]
            place = f"{where}.{name}"
            clone = state.get(f"{name}_")
            if type(clone) is type(value) and _is_ours(value):
                described[name] = {"estimator": self._estimator(value, place, clone)}
            else:
                described[name] = self.write(value, place)
        return entry


def _refusal(value: Any, where: str) -> TypeError:
    what = "a function" if callable(value) else f"a {type(value).__name__}"
    remedy = (
        f"Store this model with pickle or joblib, or set {where.rpartition('.')[2]}="
        "None before saving and set it again after loading."
        if callable(value)
        else "Replace it with lists, dicts or arrays, or store this model with pickle "
        "or joblib."
    )
    return TypeError(
        f"skprior.save cannot store {where}, which holds {what}: a model file has "
        f"data only, and no code. {remedy}"
    )


class Reader:
    """Builds the values that a ``Writer`` described."""

    def __init__(self, arrays: list[NDArray[Any]]) -> None:
        self._builders: dict[str, Callable[[Any], Any]] = {
            "float": float,
            "range": lambda bounds: range(*bounds),
            "date": datetime.date.fromisoformat,
            "datetime": datetime.datetime.fromisoformat,
            "tuple": lambda items: tuple(self.read(items)),
            "set": lambda items: set(self.read(items)),
            "frozenset": lambda items: frozenset(self.read(items)),
            "dict": lambda parts: dict(zip(*self.read(parts), strict=True)),
            "array": arrays.__getitem__,
            "scalar": lambda array: self.read(array)[()],
            "objects": self._objects,
            "RandomState": self._random_state,
            "Generator": lambda state: np.random.Generator(_bits(self.read(state))),
            "FrozenEstimator": lambda inner: FrozenEstimator(self.read(inner)),
            "estimator": self._estimator,
        }

    def read(self, node: Any) -> Any:
        if isinstance(node, list):
            return [item if type(item) in _PLAIN else self.read(item) for item in node]
        if isinstance(node, dict):
            ((kind, content),) = node.items()
            return self._builders[kind](content)
        return node

    def _objects(self, content: Any) -> NDArray[Any]:
        shape, items = self.read(content)
        return np.fromiter(items, object, len(items)).reshape(shape)

    def _random_state(self, content: Any) -> np.random.RandomState:
        state = self.read(content)
        generator = np.random.RandomState(_bits(state))
        generator.set_state(state)
        return generator

    def _estimator(self, entry: dict[str, Any]) -> StoredEstimator:
        cls = estimator_class(entry["class"])
        if cls is None:
            raise ValueError(
                f"This skprior has no estimator named {entry['class']!r}. If it comes "
                "from a newer release, upgrade skprior."
            )
        state = {name: self.read(node) for name, node in entry["state"].items()}
        for name in state:
            if name.startswith("__") or callable(getattr(cls, name, None)):
                raise ValueError(f"It would hide the method {name}.")
        estimator = from_file_state(cls, state)
        if "output" in entry:
            estimator.set_output(transform=entry["output"])
        with config_context(enable_metadata_routing=True):
            for method in _ROUTED_METHODS:
                if requests := entry.get("requests", {}).get(method):
                    getattr(estimator, f"set_{method}_request")(**requests)
        return estimator


def _bits(state: dict[str, Any]) -> np.random.BitGenerator:
    name = state["bit_generator"]
    if name not in _BIT_GENERATORS:
        raise ValueError(f"It has a random generator of the unknown kind {name!r}.")
    # NumPy indexes its buffers with these positions, and does not check them.
    position, buffered = state["state"].get("pos", 0), state.get("buffer_pos", 0)
    if not (0 <= position <= 624 and 0 <= buffered <= 4):
        raise ValueError("Its random generator is in an impossible state.")
    bits: np.random.BitGenerator = getattr(np.random, name)(0)
    bits.state = state
    return bits
