"""Document-term matrices as input."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

from skprior._corpus.access import make_corpus
from skprior._corpus.corpus import Corpus
from skprior._text.frames import as_table
from skprior._text.quoting import quote
from skprior._text.rules import TextRules, Tokenisation
from skprior._text.tokens import Tokens

_MAX_COUNT = 2**31


class MatrixCorpus(Corpus):
    """Each document lists its nonzero columns once; `totals` has each word's count."""

    totals: np.ndarray
    columns: list[str] | None  # None if nothing names them
    n_columns: int


def as_matrix(X: Any) -> tuple[Any, list[str] | None]:
    """Return `X` as a matrix, or None if it is no table of numbers, and its words.

    Only a data frame brings words, as the names of its columns.
    """
    table = as_table(X)
    if table is None:
        is_array = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf"
        return (X if is_array or sparse.issparse(X) else None), None
    kinds = (np.asarray(table.get(name)[:0]).dtype.kind for name in table.names)
    if not (table.names and all(kind in "biuf" for kind in kinds)):
        return None, None
    if not hasattr(X, "to_numpy"):
        values = np.column_stack([table.get(name) for name in table.names])
    elif (values := X.to_numpy()).dtype == object:  # Mixed or nullable pandas columns.
        values = X.to_numpy(dtype=float, na_value=np.nan)
    is_named = all(isinstance(name, str) for name in table.names)
    return values, (table.names if is_named else None)


def list_words(vocabulary: Any) -> list[str] | None:
    """Return the words of a `vocabulary` argument in column order."""
    if vocabulary is None:
        return None
    wanted = "vocabulary must be a sequence of words or map each word to its column"
    if isinstance(vocabulary, Mapping):
        if set(vocabulary.values()) != set(range(len(vocabulary))):
            raise ValueError(f"{wanted}; its columns are not 0, 1, 2 and so on.")
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    if (
        isinstance(vocabulary, str | bytes | Set)
        or not isinstance(vocabulary, Iterable)
        or iter(vocabulary) is vocabulary
    ):
        raise TypeError(f"{wanted}; got {type(vocabulary).__name__}.")
    for word in vocabulary:
        if not isinstance(word, str):
            raise TypeError(f"{wanted}; it holds {quote(word)}.")
    return [str(word) for word in vocabulary]


def name_columns(columns: Iterable[int]) -> list[str]:
    return [f"x{column}" for column in columns]


def check_width(n_columns: int, n_words: int) -> None:
    if n_columns != n_words:
        raise ValueError(
            f"X has {n_columns} features, but TPDMiner is expecting {n_words} "
            "features as input: one column for each word of its vocabulary."
        )


def read_matrix(X: Any, columns: list[str] | None, rules: TextRules) -> MatrixCorpus:
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError("A document-term matrix must be 2-D and hold real numbers.")
    n_columns = X.shape[1]
    if columns is not None:
        check_width(n_columns, len(columns))
    matrix = sparse.csr_matrix(X.astype(np.float32) if X.dtype == np.float16 else X)
    matrix.check_format()  # Kernels trust the indices.
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    _check_counts(matrix)

    # Only columns that occur are named, so a few rows of a wide matrix cost little.
    used, places = _find_used_columns(matrix)
    names = [columns[column] for column in used] if columns else name_columns(used)
    types: dict[str, int] = {}
    type_ids = np.array(
        [types.setdefault(rules.normalise(name), len(types)) for name in names],
        dtype=np.int32,
    )
    ids, offsets = type_ids[places], matrix.indptr.astype(np.int64)
    tokens = Tokens(ids, offsets[:-1], offsets[1:], list(types))
    corpus = make_corpus(tokens, Tokenisation.of(rules), kind=MatrixCorpus)
    assert isinstance(corpus, MatrixCorpus)
    # A weight, such as TF-IDF, stands for at least one occurrence.
    counts = np.minimum(np.ceil(matrix.data, dtype=np.float64), _MAX_COUNT)
    corpus.totals = np.bincount(ids, counts, len(types)).astype(np.int64)
    corpus.columns, corpus.n_columns = columns, n_columns
    return corpus


def _find_used_columns(matrix: Any) -> tuple[list[int], np.ndarray]:
    """Return the columns that hold an entry, and the place among them of each entry."""
    if matrix.nnz < matrix.shape[1]:
        used, places = np.unique(matrix.indices, return_inverse=True)
        return used.tolist(), places
    # With more entries than columns, marking the columns is faster than sorting.
    is_used = np.zeros(matrix.shape[1], dtype=bool)
    is_used[matrix.indices] = True
    place_of = np.cumsum(is_used, dtype=np.int32) - 1
    return np.flatnonzero(is_used).tolist(), place_of[matrix.indices]


def _check_counts(matrix: Any) -> None:
    bad = np.flatnonzero(~(np.isfinite(matrix.data) & (matrix.data > 0)))
    if len(bad):
        row = np.searchsorted(matrix.indptr, bad[0], "right") - 1
        raise ValueError(
            f"Row {row} of X holds {matrix.data[bad[0]]}. Negative values in data, NaN "
            "and inf are not counts; pass counts, weights or booleans."
        )
