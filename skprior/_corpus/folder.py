"""The folder that a Corpus is saved as. doc/storage.rst describes the format.

Data files are named after their checksums and never written twice. Replacing the
manifest that lists them therefore swaps one whole corpus for another, and a process
that has the old one mapped goes on reading it. Writers take turns under a lock to
publish and to clear up. Readers take none, so they need no right to write: one that
finds a file gone starts again from the new manifest.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from skprior._corpus.packing import CorpusParts, unpack
from skprior._runtime.atomic import partial_file, publish, replacing
from skprior._text.tokens import Spill

FORMAT = "skprior corpus"
VERSION = 2
MANIFEST = "corpus.json"
_LOCK = ".skprior-lock"
_DATA_FILE = re.compile(
    r"(ids|offsets|times|categories|words)-[0-9a-f]{16}\.(bin|json)"
)


@dataclass(frozen=True)
class SavedCorpus:
    """A folder that has passed every check."""

    path: Path
    checksum: str
    parts: CorpusParts
    ids_path: Path
    ids_stamp: tuple[int, ...] | None

    def is_on_disk(self) -> bool:
        """Tell whether the folder still holds this corpus."""
        try:
            return bool(_read_manifest(self.path)["sha256"] == self.checksum)
        except (OSError, ValueError):
            return False

    def check_unaltered(self) -> None:
        """Refuse mapped ids that another program has since written over."""
        now, then = _stamp(self.ids_path), self.ids_stamp
        # A file that was deleted or replaced lives on, unchanged, in the mapping.
        if now and then and now[0] == then[0] and now != then:
            reopen_folder(self.path, self.checksum)


def write_folder(path: Path, fill: Callable[[Spill], CorpusParts]) -> SavedCorpus:
    """Save the ids that ``fill`` spills, and the other parts, which it returns.

    If that fails, the folder is left as it was.
    """
    if not (is_new := not path.exists()):
        _check_replaceable(path)
    path.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as stack:
            files = defaultdict[str, IO[bytes]](
                lambda: stack.enter_context(partial_file(path / MANIFEST))
            )
            hashes = defaultdict[str, Any](hashlib.sha256)

            def write(part: str, data: bytes | memoryview) -> None:
                files[part].write(data)
                hashes[part].update(data)

            write("ids", b"")  # A corpus may have no token.
            parts = fill(lambda ids: write("ids", _little_endian(ids)))
            for part, data in _list_contents(parts):
                write(part, data)
            checksums = {part: hashes[part].hexdigest() for part in files}
            with _taking_turns(path):
                for part, file in files.items():
                    _publish(file, path / _file_name(part, checksums[part]))
                _write_manifest(path, parts, checksums)
                # Once the lock is free, the folder may hold another writer's corpus.
                return open_folder(path)
    except BaseException:
        if is_new:
            with suppress(OSError):
                path.rmdir()
        raise


def _list_contents(parts: CorpusParts) -> Iterator[tuple[str, bytes | memoryview]]:
    yield "offsets", _little_endian(np.append(0, np.cumsum(parts.tokens.lengths)))
    words = json.dumps(parts.tokens.types, ensure_ascii=False)
    yield "words", words.encode("utf-8", "surrogatepass")
    if parts.times:
        yield "times", _little_endian(parts.times.values)
    if parts.categories:
        yield "categories", _little_endian(parts.categories.codes)


def _publish(file: IO[bytes], target: Path) -> None:
    try:
        publish(file, target)
    except PermissionError:
        # Windows cannot replace a mapped file, but the name shows it is the same.
        if not target.exists():
            raise


def _write_manifest(path: Path, parts: CorpusParts, checksums: dict[str, str]) -> None:
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **parts.tokenisation.to_entries(),
        "time_dtype": parts.times and parts.times.values.dtype.name,
        "time_labels": parts.times and parts.times.labels,
        "category_labels": parts.categories and parts.categories.levels.tolist(),
        "files": checksums,
    }
    manifest["sha256"] = _manifest_checksum(manifest)
    with replacing(path / MANIFEST) as file:
        file.write(json.dumps(manifest, indent=2).encode() + b"\n")


@contextmanager
def _taking_turns(path: Path) -> Iterator[None]:
    """Keep other writers waiting; then remove the files that the manifest lacks."""
    with FileLock(path / _LOCK):
        earlier = _data_files(path)
        try:
            yield
            earlier.clear()
        finally:
            # After a failure, what was there stays, even if no manifest lists it.
            _remove_unlisted(path, _data_files(path) - earlier)
            # A waiting writer sees that the file has gone, and locks a new one.
            with suppress(OSError):
                (path / _LOCK).unlink()


def _data_files(path: Path) -> set[Path]:
    return {entry for entry in path.iterdir() if _DATA_FILE.fullmatch(entry.name)}


def _check_replaceable(path: Path) -> None:
    """Refuse a folder that holds files and no corpus."""
    remedy = "Name a new or empty folder, or one that holds a saved Corpus."
    if not path.is_dir():
        raise ValueError(f"{path} is a file. {remedy}")
    names = sorted(name for name in os.listdir(path) if not name.startswith("."))
    others = [name for name in names if not _DATA_FILE.fullmatch(name)]
    has_data = len(others) < len(names)
    if others and not (holds_corpus(path) or (has_data and others == [MANIFEST])):
        raise ValueError(f"{path} holds other files, such as {others[0]}. {remedy}")


def _remove_unlisted(path: Path, candidates: set[Path]) -> None:
    try:
        files = _read_manifest(path)["files"]
    except (OSError, ValueError):
        files = {}
    listed = {_file_name(part, checksum) for part, checksum in files.items()}
    for candidate in candidates:
        if candidate.name not in listed:
            with suppress(OSError):  # Windows keeps a file for as long as it is mapped.
                candidate.unlink()


def holds_corpus(path: Path) -> bool:
    try:
        with open(path / MANIFEST, "rb") as file:
            return f'"format": "{FORMAT}"'.encode() in file.read(64)
    except OSError:
        return False


def open_folder(path: Path) -> SavedCorpus:
    """Check every byte of a saved corpus, and map its ids."""
    path = path.resolve()
    while True:
        stamp = _stamp(path / MANIFEST)
        try:
            return _open_listed(path, _read_manifest(path))
        except (OSError, ValueError):
            if _stamp(path / MANIFEST) == stamp:
                raise  # No save has finished meanwhile, so the fault is real.


def _open_listed(path: Path, manifest: dict[str, Any]) -> SavedCorpus:
    # All are opened before any is checked, which leaves a save no time to remove one.
    with ExitStack() as stack:
        files: dict[str, BufferedReader] = {}
        for part, checksum in manifest["files"].items():
            name = _file_name(part, checksum)
            try:
                files[part] = stack.enter_context(open(path / name, "rb"))
            except (FileNotFoundError, IsADirectoryError):
                raise _damaged(path, f"{name} is missing") from None
        try:
            return _read_files(path, manifest, files)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise _damaged(path, str(error).rstrip(".")) from None


def reopen_folder(path: Path, checksum: str) -> SavedCorpus:
    """Open a known corpus, which a process checks again only if it has changed."""
    remedy = (
        "A saved Corpus is pickled as its path. Put the same folder at that path on "
        "this machine, or send corpus.to_memory(), which is pickled whole."
    )
    if not (path / MANIFEST).exists():
        raise FileNotFoundError(f"There is no Corpus at {path}. {remedy}")
    stamps = frozenset(map(_stamp, [path / MANIFEST, *_data_files(path)]))
    if (saved := _open_once(path, stamps)).checksum != checksum:
        raise ValueError(f"{path} now holds another Corpus. {remedy}")
    return saved


@lru_cache(maxsize=4)
def _open_once(path: Path, stamps: object) -> SavedCorpus:
    return open_folder(path)


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise FileNotFoundError(f"There is no folder {path}.")
    if not (path / MANIFEST).is_file():
        raise ValueError(
            f"{path} is not a saved Corpus, which is a folder with a {MANIFEST}. Read "
            "text files with Corpus.from_files."
        )
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        raise _damaged(path, f"{MANIFEST} is not JSON") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _damaged(path, f"{MANIFEST} does not describe a corpus")
    if manifest.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"The Corpus at {path} has format version {manifest.get('version')!r}, and "
            f"this skprior reads versions up to {VERSION}. If it comes from a newer "
            "release, upgrade skprior."
        )
    if manifest.get("sha256") != _manifest_checksum(manifest):
        raise _damaged(path, f"{MANIFEST} does not match its checksum")
    files = manifest.get("files")
    if not isinstance(files, dict) or not all(
        isinstance(checksum, str) and _DATA_FILE.fullmatch(_file_name(part, checksum))
        for part, checksum in files.items()
    ):
        raise _damaged(path, f"{MANIFEST} does not list its files")
    return manifest


def _read_files(
    path: Path, manifest: dict[str, Any], files: dict[str, BufferedReader]
) -> SavedCorpus:
    names = {part: _file_name(part, manifest["files"][part]) for part in files}
    stamp = _stamp(files["ids"].fileno())
    for part, file in files.items():
        if hashlib.file_digest(file, "sha256").hexdigest() != manifest["files"][part]:
            raise ValueError(f"{names[part]} is cut short or altered")

    def read(part: str) -> bytes:
        files[part].seek(0)
        return files[part].read()

    is_empty = not files["ids"].tell()  # An empty file cannot be mapped.
    ids = np.empty(0, "<i4") if is_empty else np.memmap(files["ids"], "<i4", mode="r")
    bounds = np.frombuffer(read("offsets"), "<i8")
    state = manifest | {"ids": ids, "starts": bounds[:-1], "stops": bounds[1:]}
    state["words"] = json.loads(read("words").decode("utf-8", "surrogatepass"))
    state["times"] = state["categories"] = None
    if manifest["time_dtype"] is not None:
        dtype = np.dtype(str(manifest["time_dtype"])).newbyteorder("<")
        state["times"] = np.frombuffer(read("times"), dtype), manifest["time_labels"]
    if (labels := manifest.get("category_labels")) is not None:
        state["categories"] = np.frombuffer(read("categories"), "<i8"), labels
    ids_path = path / names["ids"]
    return SavedCorpus(path, manifest["sha256"], unpack(state), ids_path, stamp)


def _file_name(part: str, checksum: str) -> str:
    return f"{part}-{checksum[:16]}.{'json' if part == 'words' else 'bin'}"


def _manifest_checksum(manifest: dict[str, Any]) -> str:
    entries = {key: value for key, value in manifest.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()


def _little_endian(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).view("u1").data


def _stamp(file: Path | int) -> tuple[int, ...] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _damaged(path: Path, cause: str) -> ValueError:
    return ValueError(
        f"The Corpus at {path} is damaged: {cause}. Restore it from a copy, or build "
        "it again."
    )
