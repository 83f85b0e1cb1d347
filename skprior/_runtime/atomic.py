"""Write a file so that readers find the old content or the new, never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

PARTIAL = ".skprior-partial-"


def as_path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a path; got a {type(value).__name__}.")
    return Path(value).expanduser()


@contextmanager
def partial_file(folder: Path) -> Iterator[IO[bytes]]:
    """Give a hidden file in ``folder``, which is removed unless it is published."""
    # Not tempfile, whose files only their owner can read.
    path = folder / f"{PARTIAL}{secrets.token_hex(8)}"
    try:
        with open(path, "x+b") as file:
            yield file
    finally:
        path.unlink(missing_ok=True)


def publish(file: IO[bytes], target: Path) -> None:
    """Close a partial file and give it its name, once its bytes are on the disk."""
    file.flush()
    os.fsync(file.fileno())
    file.close()
    with suppress(OSError):  # There may be no earlier file, or no modes to copy.
        shutil.copymode(target, file.name)
    os.replace(file.name, target)
    with suppress(OSError):  # Windows and some network disks cannot sync a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Give a file that takes the place of ``path`` if the block succeeds."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    with partial_file(target.parent) as file:
        yield file
        publish(file, target)
