"""Pickled states as they were stored, before any migration, and their layouts."""

import io
import pickle
from inspect import signature

import numpy as np
from sklearn.frozen import FrozenEstimator

import skprior

VERSION_KEYS = ("_skprior_state_version", "version")
# A dict or tuple of more entries is data, whose keys and length are no layout.
_LARGEST_RECORD = 12


class Raw:
    """Stands in for one of the package's classes, and keeps the state as it is."""

    def __setstate__(self, state):
        self.state = state

    @property
    def version(self):
        return next(self.state[key] for key in VERSION_KEYS if key in self.state)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if (module, name) == ("pkgutil", "resolve_name"):
            return lambda path: self.find_class(*path.split(":"))
        if module == "skprior":
            return self.replace(name)
        assert not module.startswith("skprior"), f"{module} is private"
        return super().find_class(module, name)


def unpickle_as(data, replace):
    """Unpickle with ``replace(name)`` in the place of each ``skprior.<name>``."""
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.replace = replace
    return unpickler.load()


def unpickle_raw(data):
    return unpickle_as(data, lambda name: type(name, (Raw,), {}))


def layouts(raw):
    """Give {(class, version): layout} for a raw object and those that it holds."""
    found = {}
    _layout(raw, found)
    return found


def _layout(value, found):
    """Describe names, types and nesting, but no values and no sizes."""
    kind = type(value).__name__
    if isinstance(value, Raw):
        parameters = signature(getattr(skprior, kind)).parameters
        is_estimator = VERSION_KEYS[0] in value.state
        layout = {name: _layout(v, found) for name, v in value.state.items()}
        if is_estimator:  # A parameter's type is the user's choice.
            layout.update(dict.fromkeys(set(parameters) & set(layout), "parameter"))
        earlier = found.setdefault((kind, value.version), [])
        earlier.append(layout)
        return kind
    if isinstance(value, FrozenEstimator):
        return {kind: _layout(value.estimator, found)}
    if isinstance(value, np.ndarray):
        dtype = "str" if value.dtype.kind == "U" else value.dtype.name
        return f"{value.ndim}-D {dtype}"
    if isinstance(value, dict):
        entries = {key: _layout(item, found) for key, item in value.items()}
        if len(entries) > _LARGEST_RECORD and len(_distinct(entries.values())) == 1:
            return {kind: [_layout(list(value), found), _distinct(entries.values())]}
        return {kind: entries}
    if isinstance(value, list | tuple | set | frozenset):
        items = [_layout(item, found) for item in value]
        is_record = isinstance(value, tuple) and len(items) <= _LARGEST_RECORD
        return {kind: items if is_record else _distinct(items)}
    return kind


def _distinct(items):
    return [item for _, item in sorted({repr(item): item for item in items}.items())]
