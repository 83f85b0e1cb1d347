"""A JSON description and its arrays in one checked file; see doc/storage.rst.

The file is a zip archive that ``numpy.load`` can open. Its comment, which is the end
of the file, is the SHA-256 of every byte before.
"""

import hashlib
import json
import math
import os
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from skprior._runtime.atomic import replacing

FORMAT = "skprior model"
VERSION = 1
_DESCRIPTION = "model.json"
_CHECKSUM_LENGTH = 64
ARRAY_KINDS = "biufUMm"


def write_archive(
    path: Path, description: dict[str, Any], arrays: list[NDArray[Any]]
) -> None:
    text = json.dumps(
        {"format": FORMAT, "version": VERSION, **description},
        ensure_ascii=False,
        allow_nan=False,
    )
    with replacing(path) as file:
        # A bare ZipInfo has a fixed date, so that equal models give equal files.
        with zipfile.ZipFile(file, "w") as archive:
            data = text.encode("utf-8", "surrogatepass")
            archive.writestr(zipfile.ZipInfo(_DESCRIPTION), data)
            for number, array in enumerate(arrays):
                member = zipfile.ZipInfo(f"{number}.npy")
                # Unpickled dates carry empty metadata, about which NumPy 1 warns.
                array = array.view(array.dtype.str)
                with archive.open(member, "w", force_zip64=True) as stream:
                    np.lib.format.write_array(stream, array, (1, 0), allow_pickle=False)
            archive.comment = b"0" * _CHECKSUM_LENGTH
        checksum = _checksum(file)
        file.seek(-_CHECKSUM_LENGTH, os.SEEK_END)
        file.write(checksum)


def read_archive(path: Path) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Open a saved Corpus with Corpus.load.")
    with open(path, "rb") as file:
        if _DESCRIPTION.encode() not in file.read(64):
            raise ValueError(
                f"{path} is not a file written by skprior.save, or it is damaged. "
                "Open a pickle with pickle.load or joblib.load."
            )
        if _checksum(file) != file.read():
            raise damaged(path, "it is cut short or altered")
        try:
            with zipfile.ZipFile(file) as archive:
                size = os.fstat(file.fileno()).st_size
                description = _read_description(archive, size)
                if description["version"] == VERSION:
                    count = len(archive.infolist()) - 1
                    return description, [_read_array(archive, n) for n in range(count)]
        except (MemoryError, Warning):
            raise
        except Exception as error:  # zipfile and NumPy raise a dozen kinds.
            raise damaged(path, f"{type(error).__name__}: {error}") from error
    raise ValueError(
        f"{path} has format version {description['version']!r}, and this skprior reads "
        f"version {VERSION}. If it comes from a newer release, upgrade skprior."
    )


def damaged(path: Path, cause: str) -> ValueError:
    return ValueError(f"The model file {path} is damaged: {cause.rstrip('.')}.")


def _checksum(file: IO[bytes]) -> bytes:
    """Hash the file up to its checksum, and leave the position there."""
    left = file.seek(0, os.SEEK_END) - _CHECKSUM_LENGTH
    file.seek(0)
    found = hashlib.sha256()
    while left > 0 and (data := file.read(min(left, 1 << 20))):
        found.update(data)
        left -= len(data)
    return found.hexdigest().encode()


def _read_description(archive: zipfile.ZipFile, file_size: int) -> dict[str, Any]:
    description = json.loads(
        archive.read(_DESCRIPTION).decode("utf-8", "surrogatepass")
    )
    if description["format"] != FORMAT:
        raise ValueError(f"it is not a {FORMAT}")
    claimed = sum(member.file_size for member in archive.infolist())
    if description["version"] == VERSION and claimed > file_size:
        raise ValueError("it claims more data than it holds")
    return dict(description)


def _read_array(archive: zipfile.ZipFile, number: int) -> NDArray[Any]:
    member = archive.getinfo(f"{number}.npy")
    with archive.open(member) as stream:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        # Checked first, because NumPy allocates whatever the header asks for.
        if dtype.kind not in ARRAY_KINDS or dtype.itemsize == 0:
            raise ValueError(f"{member.filename} holds {dtype} values")
        if math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
            raise ValueError(f"{member.filename} does not fill its shape")
        stream.seek(0)
        array = np.lib.format.read_array(stream, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
