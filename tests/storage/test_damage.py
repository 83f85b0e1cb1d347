"""Model files that are cut, altered, or altered and given a right checksum again."""

import copy
import hashlib
import io
import json
import os
import pickle
import random
import zipfile

import numpy as np
import pytest

import skprior
from skprior._storage.archive import read_archive, write_archive
from tests.storage.models import answers, fitted

ROUNDS = 100 * int(os.environ.get("SKPRIOR_FUZZ", "1"))


def reseal(path, data):
    path.write_bytes(data[:-64] + hashlib.sha256(data[:-64]).hexdigest().encode())


def rewrite(path, change):
    """Let ``change`` edit the dict of the archive's members."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.comment = b"0" * 64
    reseal(path, data.getvalue())


def test_a_cut_or_a_changed_byte_anywhere_is_refused(path):
    skprior.save(skprior.TPDMiner(text_column=np.arange(3)), path)
    data = path.read_bytes()
    for at in range(len(data) - 1, -1, -7):
        flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        for changed in [data[:at], flipped]:
            path.write_bytes(changed)
            with pytest.raises(ValueError, match="damaged"):
                skprior.load(path)


def test_a_pickle_is_not_opened(path):
    path.write_bytes(pickle.dumps(skprior.TPDMiner()))
    with pytest.raises(ValueError, match=r"not a file written by skprior\.save"):
        skprior.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version 2.*upgrade"),
        ('state_version": ', 'state_version": 9', "state version 9.*upgrade"),
        ('"TPDMiner"', '"FutureMiner"', "no estimator named 'FutureMiner'"),
        ('"TPDMiner"', '"load"', "no estimator named 'load'"),
        ('"theta0"', '"theta1"', r"lacks the parameters \['theta0'\]"),
        ('"theta0"', '"_check_state"', "hide the method"),
        ('"word_counts_"', '"counts_"', "damaged.*word_counts_"),
        ('"vocabulary_": {"dict"', '"vocabulary_": {"eval"', "damaged.*eval"),
    ],
)
def test_a_newer_or_wrong_description_is_refused(path, old, new, message):
    def change(members):
        members["model.json"] = members["model.json"].decode().replace(old, new)

    skprior.save(fitted("tpd"), path)
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        skprior.load(path)


@pytest.mark.parametrize(
    ("header", "message"),
    [({"descr": "|O"}, "holds object"), ({"shape": (10**13,)}, "does not fill")],
)
def test_an_array_cannot_bring_a_pickle_or_ask_for_terabytes(path, header, message):
    header = {"descr": "<i8", "fortran_order": False, "shape": (1,), **header}
    np.lib.format.write_array_header_1_0(data := io.BytesIO(), header)
    skprior.save(fitted("tpd"), path)
    rewrite(path, lambda members: members.update({"0.npy": data.getvalue() + bytes(8)}))
    with pytest.raises(ValueError, match=message):
        skprior.load(path)


def test_a_random_generator_cannot_point_outside_its_state(path):
    skprior.save(skprior.TPDMiner(text_column=np.random.RandomState(0)), path)
    description, arrays = read_archive(path)
    altered = json.loads(json.dumps(description).replace("624", "99999999"))
    write_archive(path, altered, arrays)
    with pytest.raises(ValueError, match="impossible state"):
        skprior.load(path)


def test_resealed_bytes_are_refused_or_harmless(path):
    model, rng = fitted("tpd"), random.Random(0)
    skprior.save(model, path)
    original, expected, n_refused = path.read_bytes(), answers(model), 0
    for _ in range(ROUNDS * 2):
        data = bytearray(original)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 8, 127, 255])
        reseal(path, data)
        try:
            loaded = skprior.load(path)
        except ValueError:
            n_refused += 1
        else:
            np.testing.assert_equal(answers(loaded), expected)
    assert n_refused > ROUNDS


def alter_array(array, rng):
    if array.size == 0 or array.ndim == 0 or rng.random() < 0.3:
        array = np.atleast_1d(array)
        return rng.choice(
            [
                *[array[:-1], array[:0], array[::-1], array[..., :-1], array[None]],
                *[array.T, np.concatenate([array, array]), np.zeros_like(array)],
                np.zeros(array.shape, rng.choice(["i4", "i8", "f4", "f8", "?", "U1"])),
            ]
        )
    array = array.copy()
    at = rng.choice([0, -1, rng.randrange(array.size)])
    if array.dtype.kind in "iu":
        limits, top = np.iinfo(array.dtype), int(array.max())
        near = [int(array.flat[at]) + step for step in (-1, 1)]
        value = rng.choice(
            [-2, -1, 0, top, top + 1, 10**6, limits.min, limits.max, *near]
        )
        array.flat[at] = min(max(value, limits.min), limits.max)
    elif array.dtype.kind == "f":
        array.flat[at] = rng.choice([np.nan, np.inf, -np.inf, -1, 0, 1e30])
    else:
        array.flat[at] = array.flat[rng.randrange(array.size)]
    return array


JUNK = [None, True, False, -1, 0, 1, 7, 5000, 2**31, 2**63, 0.5, "", "good", [], [[]]]
JUNK += [{"float": "nan"}, {"array": 0}, {"tuple": [1, 9]}, {"dict": [[], []]}]
JUNK += ["negative", "hierarchical", "pool", "optimize", "apriori"]


def alter_description(model, rng):
    """Walk down from the state, change or drop what is there, and give the path."""
    parent = model["estimator"]["state"]
    # Parameters are many, but fitted state is what reaches the kernels.
    weights = [4 if "_" in (name[0], name[-1]) else 1 for name in parent]
    path = [key := rng.choices(list(parent), weights)[0]]
    while isinstance(parent[key], list | dict) and parent[key] and rng.random() < 0.85:
        parent = parent[key]
        key = rng.choice(
            list(parent) if isinstance(parent, dict) else range(len(parent))
        )
        path.append(key)
    if rng.random() < 0.15:
        del parent[key]
        return path, "dropped"
    parent[key] = rng.choice(JUNK)
    return path, parent[key]


def find_array(node, number):
    """Give the path to an array in a description."""
    if node == {"array": number}:
        return []
    children = node.items() if isinstance(node, dict) else ()
    for key, child in enumerate(node) if isinstance(node, list) else children:
        if (below := find_array(child, number)) is not None:
            return [key, *below]
    return None


# With these changed, a model can be valid and lack what the queries ask for.
SUBJECTS = {
    "vocabulary_": "vocabulary",
    "token_pattern": "vocabulary",
    "_corpus_pattern": "vocabulary",
    "dimension_names_": "dimension",
    "classes_": "label",
    "_class_columns": "label",
    "times_": "times",
    "categories_": "categor",
    "_resampled_pooling": "pooling",
}


def fault_of(loaded, changed):
    """Say how a model that was let in fails to work, if it does."""
    try:
        found = answers(loaded)
    except Exception as error:
        # Parameters are checked when they are used, as after set_params.
        parameters = {name.rpartition("__")[2] for name in loaded.get_params()}
        causes = parameters.intersection(changed)
        if causes and isinstance(error, ValueError):
            return None
        causes.update(SUBJECTS[name] for name in changed if name in SUBJECTS)
        is_explained = any(cause in str(error) for cause in causes)
        if isinstance(error, ValueError | TypeError) and is_explained:
            return None
        return repr(error)[:200]
    for name in ["transform", "score", "word_scores", "contributions"]:
        if not np.isfinite(found.get(name, 0)).all():
            return f"{name} is not finite"
    return None


# In a build with bounds checks, a kernel's bad index is an unraisable exception.
@pytest.mark.filterwarnings("ignore", "error::pytest.PytestUnraisableExceptionWarning")
def test_resealed_states_are_refused_or_work(model, path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # for speed
    skprior.save(model, path)
    original, original_arrays = read_archive(path)
    rng, n_refused, faults = random.Random(0), 0, set()
    for _ in range(ROUNDS):
        description, arrays = copy.deepcopy(original), list(original_arrays)
        if rng.random() < 0.5:
            number = rng.randrange(len(arrays))
            arrays[number] = new = alter_array(arrays[number], rng)
            changed = find_array(description["model"]["estimator"]["state"], number)
            value = f"{new.dtype}{list(new.shape)}"
        else:
            changed, value = alter_description(description["model"], rng)
        write_archive(path, description, arrays)
        try:
            loaded = skprior.load(path)
        except ValueError:
            n_refused += 1
        else:
            if fault := fault_of(loaded, changed):
                faults.add(f"{'.'.join(map(str, changed))} = {value}: {fault}")
    assert not faults, "\n".join(sorted(faults))
    assert 0 < n_refused < ROUNDS
