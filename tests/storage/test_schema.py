"""Stored state is what its schema says, and changes only with its version."""

import json
import pickle
from inspect import signature

import pytest

import skprior
from tests.storage.models import CORPORA, FIXTURES, RECIPES, fitted, releases
from tests.storage.raw import layouts, unpickle_raw

ADVICE = (
    "Stored state has changed. Add a migration, which raises its version; raise "
    "skprior.__version__; and run python -m tests.fixtures.write."
)
NAMES = [*RECIPES, *CORPORA]


def stored_layouts(path):
    return layouts(unpickle_raw(path.read_bytes()))


def current_layouts(name):
    made = fitted(name) if name in RECIPES else CORPORA[name]()
    return layouts(unpickle_raw(pickle.dumps(made)))


def manifest_layout(folder):
    manifest = json.loads((folder / "corpus.json").read_bytes())
    types = {key: type(value).__name__ for key, value in manifest.items()}
    return manifest["version"], types, sorted(manifest["files"])


def test_a_fit_sets_the_attributes_of_its_schema_and_no_others(model):
    schema = model._schema
    found = set(vars(model)) - set(signature(type(model)).parameters)
    assert found - {*schema.optional, *schema.derived} == set(schema.fitted)
    assert not set(schema.derived) & set(model.__getstate__())


@pytest.mark.parametrize("name", NAMES)
def test_the_newest_fixture_has_the_state_of_today(name):
    path = releases()[-1] / f"{name}.pickle"
    assert path.exists(), ADVICE
    assert current_layouts(name) == stored_layouts(path), ADVICE


@pytest.mark.parametrize("name", NAMES)
def test_a_version_has_only_ever_had_one_layout(name):
    seen = current_layouts(name)
    for path in FIXTURES.glob(f"*/{name}.pickle"):
        for version, layout in stored_layouts(path).items():
            assert seen.setdefault(version, layout) == layout, ADVICE


@pytest.mark.parametrize("name", CORPORA)
def test_a_corpus_folder_changes_only_with_its_version(name, tmp_path):
    CORPORA[name]().save(tmp_path)
    now = manifest_layout(tmp_path)
    stored = [manifest_layout(path) for path in FIXTURES.glob(f"*/{name}")]
    assert now in stored, ADVICE
    assert all(layout == now for layout in stored if layout[0] == now[0]), ADVICE


@pytest.mark.parametrize(
    "change",
    [
        lambda model: setattr(model, "extra_", 1),
        lambda model: delattr(model, "min_count"),
        lambda model: setattr(model, "word_counts_", model.word_counts_.astype("i4")),
        lambda model: model.vocabulary_.update(word=0.5),
        lambda model: setattr(model.miner_, "word_counts_", [1]),
    ],
)
def test_a_change_of_name_type_or_nesting_shows_in_the_layout(change):
    change(model := fitted("hierarchical"))
    assert layouts(unpickle_raw(pickle.dumps(model))) != current_layouts("hierarchical")


def test_every_estimator_has_a_recipe():
    public = [getattr(skprior, name) for name in skprior.__all__]
    estimators = {found for found in public if hasattr(found, "fit")}
    assert {type(fitted(name)) for name in RECIPES} == estimators
