"""Write a file so that readers find the old content or the new, never a part."""

import hashlib
import os
import secrets
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import psutil

PARTIAL = ".skprior-partial-"
_ABANDONED_AFTER_SECONDS = 24 * 3600
# Windows cannot replace a file while a reader or a virus scanner has it open.
_PATIENCE_SECONDS = 5 if sys.platform == "win32" else 0


def as_path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a path; got a {type(value).__name__}.")
    return Path(value).expanduser()


@contextmanager
def partial_file(earlier: Path) -> Iterator[IO[bytes]]:
    """Give a hidden file beside ``earlier``, which is removed unless it is published.

    From the start, only those can read it who can read ``earlier``, if that exists.
    """
    folder = earlier.parent
    _remove_abandoned(folder)
    # Not tempfile, whose files only their owner can read.
    path = folder / f"{PARTIAL}{_host()}-{os.getpid()}-{secrets.token_hex(4)}"
    try:
        with open(path, "x+b", opener=partial(_create_like, earlier)) as file:
            yield file
    finally:
        path.unlink(missing_ok=True)


def _create_like(earlier: Path, path: str, flags: int) -> int:
    # On Windows a mode only makes a file read-only, and then it could not be removed.
    if sys.platform != "win32":
        with suppress(FileNotFoundError):
            wanted = earlier.stat()
            descriptor = os.open(path, flags, 0o600)
            mode = wanted.st_mode & 0o777
            try:
                os.fchown(descriptor, -1, wanted.st_gid)
            except OSError:
                mode &= ~0o070  # Those rights were meant for another group.
            with suppress(OSError):  # Some disks have no permissions.
                os.fchmod(descriptor, mode)
            return descriptor
    return os.open(path, flags, 0o666)


def _host() -> str:
    """Name the machine or container within which process ids are unique."""
    name = socket.gethostname()
    with suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:8]


def _remove_abandoned(folder: Path) -> None:
    """Remove the partial files of dead processes, and any that lay still for a day."""
    for path in folder.glob(f"{PARTIAL}*"):
        host, _, rest = path.name.removeprefix(PARTIAL).partition("-")
        with suppress(OSError, ValueError, OverflowError):
            is_old = path.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS
            if is_old or (
                host == _host() and not psutil.pid_exists(int(rest.partition("-")[0]))
            ):
                path.unlink()


def publish(file: IO[bytes], target: Path, patience: float = 0) -> None:
    """Close a partial file and give it its name, once its bytes are on the disk.

    A target that is in use is tried again for ``patience`` seconds.
    """
    file.flush()
    os.fsync(file.fileno())
    file.close()
    deadline = time.monotonic() + patience
    while True:
        try:
            os.replace(file.name, target)
            break
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.02)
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
    with partial_file(target) as file:
        yield file
        publish(file, target, _PATIENCE_SECONDS)
