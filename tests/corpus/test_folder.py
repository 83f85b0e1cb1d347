import hashlib
import json
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from skprior import Corpus, DynamicPriorEmbedding, TPDMiner
from skprior._corpus.access import tokens_of

TEXTS = ["A naïve film", "", "Don't film a film"]
ERAS = pd.Categorical(["new", "old", "new"], ["old", "new"], ordered=True)


@pytest.fixture
def path(tmp_path):
    Corpus.from_texts(TEXTS, ERAS).save(tmp_path / "corpus")
    return tmp_path / "corpus"


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def reseal(path, manifest, **parts):
    """Write a manifest and data files with right checksums, as doc/storage.rst says."""
    for part, data in parts.items():
        checksum = manifest["files"][part] = hashlib.sha256(data).hexdigest()
        suffix = "json" if part == "words" else "bin"
        if not (file := path / f"{part}-{checksum[:16]}.{suffix}").exists():
            file.write_bytes(data)
    manifest.pop("sha256")
    checksum = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    (path / "corpus.json").write_text(json.dumps({**manifest, "sha256": checksum}))


def read_manifest(path):
    return json.loads((path / "corpus.json").read_text())


@pytest.mark.parametrize(
    "times",
    [None, [3, 1, 2], [0.5, 1, 2], ["2001-04-03"] * 3, ["2001-04-03T10:30"] * 3, ERAS],
    ids=str,
)
def test_documents_and_times_come_back_mapped(tmp_path, times):
    original = Corpus.from_texts(TEXTS, times)
    original.save(tmp_path / "saved")
    loaded = Corpus.load(str(tmp_path / "saved"))
    assert list(loaded) == list(original)
    np.testing.assert_array_equal(loaded.times, original.times, strict=True)
    assert not tokens_of(loaded).ids.flags.owndata
    assert not tokens_of(loaded).ids.flags.writeable
    Corpus.from_texts(iter(TEXTS), times, dir=tmp_path / "built")
    assert contents(tmp_path / "built") == contents(tmp_path / "saved")


@pytest.mark.parametrize(
    "documents",
    [[], [[]], [["a\nb", "\0", '"', "\ud83d\ude00", "\U0001f600"]]],
    ids=ascii,
)
def test_empty_corpora_and_odd_tokens_come_back(tmp_path, documents):
    assert list(Corpus.from_texts(documents).save(tmp_path)) == documents


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps mapped files")
def test_saving_over_a_corpus_spares_its_readers_and_other_files(path):
    (path / "labels.csv").write_text("mine")
    old = Corpus.load(path)
    new = old[2:].save(path)
    assert list(new) == list(Corpus.load(path)) == [old[2]]
    assert list(old.to_memory()) == list(Corpus.from_texts(TEXTS))
    assert len(contents(path)) == 6
    assert contents(path)["labels.csv"] == b"mine"


@pytest.mark.parametrize("name", ["thesis.txt", "corpus.json"])
def test_a_folder_that_is_no_corpus_is_never_written_to(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(ValueError, match=f"other files, such as {name}"):
        Corpus.from_texts(TEXTS).save(tmp_path)
    with pytest.raises(ValueError, match="is a file"):
        Corpus.from_texts(TEXTS, dir=tmp_path / name)
    assert contents(tmp_path) == {name: b'{"mine": 1}'}


@pytest.mark.parametrize("n_renames", range(5))
@pytest.mark.parametrize("texts", [TEXTS, ["other"] * 3], ids=["same ids", "other ids"])
def test_a_save_that_fails_at_any_step_changes_nothing(
    path, monkeypatch, n_renames, texts
):
    before = contents(path)
    real, calls = os.replace, iter(range(n_renames))

    def failing(*paths):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        real(*paths)

    monkeypatch.setattr(os, "replace", failing)
    for target in [path, path.with_name("new")]:
        calls = iter(range(n_renames))
        with pytest.raises(KeyboardInterrupt):
            Corpus.from_texts(texts, [1, 2, 3]).save(target)
    assert contents(path) == before
    assert not path.with_name("new").exists()


def test_what_a_killed_save_left_is_no_obstacle(path):
    (path / "corpus.json").unlink()
    abandoned, running = path / ".skprior-partial-a", path / ".skprior-partial-b"
    abandoned.touch(), running.touch()
    os.utime(abandoned, (0, 0))
    assert list(Corpus.from_texts(["new"]).save(path)) == [["new"]]
    assert (abandoned.exists(), running.exists()) == (False, True)
    assert len(contents(path)) == 5


def test_every_cut_change_or_loss_of_a_file_is_refused(path):
    for name, data in contents(path).items():
        changes = [data[:-2], data + b"\0" * 4, b""]
        for at in range(len(data)):
            if not data[at : at + 1].isspace():
                changes.append(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        for changed in changes:
            (path / name).write_bytes(changed)
            with pytest.raises(ValueError, match=r"damaged|format version"):
                Corpus.load(path)
        (path / name).unlink()
        with pytest.raises(ValueError, match=r"is missing|not a saved Corpus"):
            Corpus.load(path)
        (path / name).write_bytes(data)
    assert len(Corpus.load(path)) == 3


def test_a_newer_format_or_a_missing_folder_says_so(path):
    (path / "corpus.json").write_text(json.dumps({**read_manifest(path), "version": 3}))
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        Corpus.load(path)
    with pytest.raises(FileNotFoundError):
        Corpus.load(path / "nothing")


def test_ids_written_over_after_loading_are_refused_before_a_fit(path):
    corpus = Corpus.load(path)
    ids = next(path.glob("ids-*"))
    os.utime(ids, (0, 0))
    assert corpus.to_memory().n_tokens == 7
    with open(ids, "r+b") as file:
        file.write(b"\xff\xff\xff\x7f")
    with pytest.raises(ValueError, match="altered"):
        TPDMiner().fit(corpus)


@pytest.mark.parametrize(
    ("part", "data", "message"),
    [
        ("ids", np.full(7, 4, "<i4"), "outside its words"),
        ("ids", np.full(7, -1, "<i4"), "outside its words"),
        ("ids", np.zeros(6, "<i4"), "outside its tokens"),
        ("offsets", np.array([0, 5, 3, 7], "<i8"), "outside its tokens"),
        ("offsets", np.array([-1, 3, 3, 7], "<i8"), "outside its tokens"),
        ("words", b'["a", "b", "c", "c"]', "distinct strings"),
        ("words", b'["a", "b", "c", 4]', "distinct strings"),
        ("times", np.array([0, 1, 2], "<i8"), "outside its categories"),
        ("times", np.array([0, 1], "<i8"), "no time|entries for"),
    ],
)
def test_right_checksums_do_not_excuse_wrong_content(path, part, data, message):
    reseal(path, read_manifest(path), **{part: bytes(data)})
    with pytest.raises(ValueError, match=message):
        Corpus.load(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_resealed_folders_are_refused_or_safe_to_fit(path):
    rng = random.Random(0)
    original = (path / "corpus.json").read_text()
    parts = {name.split("-")[0]: data for name, data in contents(path).items()}
    junk = [
        None,
        0,
        -1,
        True,
        "",
        "O",
        "M8",
        "f8",
        "i4,i4",
        "../x",
        [],
        ["a"],
        {},
        [[]],
    ]
    n_fitted = 0
    for _ in range(300 * int(os.environ.get("SKPRIOR_FUZZ", "1"))):
        manifest = json.loads(original)
        if rng.random() < 0.3:
            entries = rng.choice([manifest, manifest["files"]])
            entries[rng.choice(sorted(entries))] = rng.choice(junk)
            reseal(path, manifest)
        else:
            part = rng.choice(sorted(manifest["files"]))
            data, at = bytearray(parts[part]), rng.randrange(len(parts[part]))
            new = bytes([rng.choice([0, 1, 2, 3, 127, 255])])
            data[at : at + rng.choice([1, 1, 1, 5, 9])] = new
            reseal(path, manifest, **{part: bytes(data)})
        try:
            corpus = Corpus.load(path)
            model = DynamicPriorEmbedding(2, min_count=1, max_iter=1).fit(corpus)
        except ValueError:
            continue
        assert np.isfinite(model.transform(corpus)).all()
        assert sum(map(len, corpus)) == corpus.n_tokens
        n_fitted += 1
    assert n_fitted > 10


def test_saves_and_loads_at_once_each_see_a_whole_corpus(tmp_path):
    corpora = [Corpus.from_texts([f"w{n} " * n], [n]) for n in range(1, 4)]
    corpora[0].save(tmp_path)

    def save(corpus):
        for _ in range(10):
            assert list(corpus.save(tmp_path)) == list(corpus)

    with ThreadPoolExecutor(3) as pool:
        saves = [pool.submit(save, corpus) for corpus in corpora]
        while not all(each.done() for each in saves):
            loaded = Corpus.load(tmp_path)
            assert list(loaded) == list(corpora[loaded.times[0] - 1])
        for each in saves:
            each.result()
    if sys.platform != "win32":  # Windows keeps mapped files.
        assert len(contents(tmp_path)) == 5


def test_a_load_that_a_save_overtakes_gives_the_new_corpus(path, monkeypatch):
    real = json.loads

    def save_after_reading_the_manifest(data):
        monkeypatch.setattr(json, "loads", real)
        Corpus.from_texts(["new"]).save(path)
        return real(data)

    monkeypatch.setattr(json, "loads", save_after_reading_the_manifest)
    assert list(Corpus.load(path)) == [["new"]]


def test_loading_writes_nothing(path):
    os.utime(path, (0, 0))
    Corpus.load(path)
    assert path.stat().st_mtime == 0


@pytest.mark.parametrize(
    ("labels", "codes"),
    [(["a"], [0, 1, 0]), (["b", "a"], [0, 1, 0]), (["a"], [0, 0]), ("ab", [0, 1, 0])],
)
def test_categories_that_do_not_fit_the_documents_are_refused(path, labels, codes):
    manifest = {**read_manifest(path), "category_labels": labels}
    reseal(path, manifest, categories=bytes(np.array(codes, "<i8")))
    with pytest.raises(ValueError, match=r"damaged.*categor"):
        Corpus.load(path)
