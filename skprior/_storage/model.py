"""Save and load estimators."""

import os
import sys
from typing import Any

from skprior._base.stored import StoredEstimator
from skprior._runtime.atomic import as_path
from skprior._storage.archive import damaged, read_archive, write_archive
from skprior._storage.values import Reader, Writer, estimator_class


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator to one versioned file that holds no pickle.

    Parameters
    ----------
    estimator : estimator
        One of this package's estimators, fitted or not. A parameter that is code, such
        as a ``tokenizer``, raises ``TypeError``.
    path : path
        The file to write, by custom with the suffix ``.skprior``. An earlier file is
        replaced in one step, and stays as it was if the save fails.

    See Also
    --------
    load : Read the file back.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import skprior
    >>> path = pathlib.Path(tempfile.mkdtemp(), "miner.skprior")
    >>> skprior.save(skprior.TPDMiner(theta0=1.4), path)
    >>> path.exists()
    True
    """
    name = type(estimator).__name__
    if estimator_class(name) is not type(estimator):
        raise TypeError(
            f"skprior.save(estimator, path) stores skprior's own estimators; got a "
            f"{name}. Take the step out of a Pipeline or search, write a Corpus with "
            "its own save method, and store anything else with pickle or joblib."
        )
    writer = Writer()
    description = {
        "skprior": sys.modules["skprior"].__version__,
        "model": writer.write(estimator, name),
    }
    write_archive(as_path("path", path), description, writer.arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that :func:`save` wrote.

    Parameters
    ----------
    path : path
        The file. One that is cut short, altered or of a newer format raises
        ``ValueError``. No code in it is ever run.

    Returns
    -------
    estimator
        The estimator, with its parameters and fitted state.

    See Also
    --------
    save : Write the file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import skprior
    >>> path = pathlib.Path(tempfile.mkdtemp(), "miner.skprior")
    >>> skprior.save(skprior.TPDMiner(theta0=1.4), path)
    >>> skprior.load(path)
    TPDMiner(theta0=1.4)
    """
    path = as_path("path", path)
    description, arrays = read_archive(path)
    try:
        estimator = Reader(arrays).read(description["model"])
    except (MemoryError, Warning):
        raise
    except ValueError as error:
        raise ValueError(f"Cannot load {path}. {error}") from error
    except Exception as error:  # A value of the wrong type can raise anything.
        raise damaged(path, f"{type(error).__name__}: {error}") from error
    if not isinstance(estimator, StoredEstimator):
        raise damaged(path, "it holds no estimator")
    return estimator


# Pickles of these functions, as in client.submit(skprior.load, path), name them so.
save.__module__ = load.__module__ = "skprior"
