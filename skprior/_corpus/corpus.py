"""The public container of tokenised documents."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._corpus import pickling
from skprior._corpus.files import FileReader, choose_format, find_files
from skprior._corpus.folder import open_folder, writing_folder
from skprior._corpus.packing import pack, pack_in_pieces
from skprior._runtime.atomic import as_path
from skprior._runtime.parallel import progress_bar
from skprior._runtime.validation import check_flag
from skprior._text.documents import find_documents
from skprior._text.times import Times, parse_times
from skprior._text.tokens import Tokenizer, Tokens, tokenise

PathLike = str | os.PathLike[str]


class Corpus:
    """Documents tokenised once, accepted as ``X`` by every estimator.

    Build one with :meth:`from_texts` or :meth:`from_files`, or open a saved one with
    :meth:`load`. It holds every token, so each fit still chooses its vocabulary from
    its own documents, and gives the same result as on the raw text.

    An integer index gives a document's tokens. A slice, an array of indices or a mask
    gives a corpus that shares the tokens of this one. A corpus that is mapped from a
    folder, or a slice of one, is pickled as the folder's path; see :meth:`to_memory`.

    Examples
    --------
    >>> from skprior import Corpus
    >>> corpus = Corpus.from_texts(["A fine film.", "Don't bother.", "Fine!"])
    >>> corpus[1]
    ["don't", 'bother']
    >>> corpus[[0, 2]]
    <Corpus of 2 documents and 4 tokens>
    """

    __module__ = "skprior"

    _lowercase: bool
    _tokenizer_name: str | None
    _origin: pickling.Origin | None = None

    def __init__(self) -> None:
        raise TypeError("Build a Corpus with Corpus.from_texts, from_files or load.")

    # These two are plain attributes, except in a corpus unpickled from a path.
    @cached_property
    def _tokens(self) -> Tokens:
        assert self._origin is not None
        return self._origin.tokens()

    @cached_property
    def _times(self) -> Times | None:
        assert self._origin is not None
        return self._origin.times()

    @classmethod
    def _of(
        cls,
        tokens: Tokens,
        times: Times | None,
        lowercase: bool,
        tokenizer_name: str | None,
    ) -> "Corpus":
        _check_one_time_each(times, tokens)
        corpus = cls.__new__(cls)
        corpus._tokens, corpus._times = tokens, times
        corpus._lowercase, corpus._tokenizer_name = bool(lowercase), tokenizer_name
        return corpus

    @classmethod
    def from_texts(
        cls,
        X: Any,
        times: Any = None,
        tokenizer: Tokenizer | None = None,
        lowercase: bool = True,
        *,
        text_column: Any = None,
        dir: PathLike | None = None,
        verbose: int = 0,
    ) -> "Corpus":
        """Tokenise strings or token lists in one pass.

        Parameters
        ----------
        X : iterable of str or of lists of str, or DataFrame
            The documents. A generator is read once.
        times : iterable, default=None
            One time for each document: numbers, dates, ISO strings or an ordered
            categorical. :class:`DynamicPriorEmbedding` needs them.
        tokenizer : callable, default=None
            Splits a string into tokens, in place of the built-in tokeniser. An
            estimator that reads the corpus must have this tokenizer or none.
        lowercase : bool, default=True
            Whether to lower the case. An estimator must have the same value.
        text_column : str, default=None
            The column to read from a DataFrame that has several of text.
        dir : path, default=None
            A folder to build into, as for :meth:`save`. The tokens then go to disk as
            they are read, and the result is memory-mapped.
        verbose : int, default=0
            1 shows a count of the documents read.

        Returns
        -------
        Corpus
            The documents, in order.

        Examples
        --------
        >>> from skprior import Corpus
        >>> Corpus.from_texts(["War came.", "Peace came."], times=[1939, 1945]).times
        array([1939, 1945])
        """
        documents = find_documents(X, text_column)
        return cls._build(
            documents, _time_source(times), tokenizer, lowercase, dir, verbose
        )

    @classmethod
    def from_files(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        format: str = "auto",
        text_column: str | int | None = None,
        time_column: str | int | None = None,
        times: Any = None,
        time_format: str | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        decode_error: str = "strict",
        tokenizer: Tokenizer | None = None,
        lowercase: bool = True,
        dir: PathLike | None = None,
        verbose: int = 0,
    ) -> "Corpus":
        """Tokenise files in one streaming pass.

        Parameters
        ----------
        paths : path or list of paths
            Files, folders, or patterns such as ``"speeches/*.txt"``. A list is read in
            its order. Folders, with their subfolders but without hidden files, and
            patterns are read in the order of ``sorted`` on their ``Path`` objects.
            Files may be compressed with gzip, bzip2 or xz.
        format : {"auto", "text", "lines", "jsonl", "csv"}, default="auto"
            What makes a document: a file, a line (blank ones too), a JSON object on a
            line, or a row of a table. ``"auto"`` goes by the suffix: ``.jsonl``,
            ``.ndjson`` and ``.json``; ``.csv``, ``.tsv`` and ``.tab``. Other files are
            ``"lines"`` if ``paths`` is the path of one file, and otherwise ``"text"``.
        text_column : str or int, default=None
            The field or column of the documents; by default ``"text"``, or a JSON
            object's only text. A position, from 0, reads a table without a header.
        time_column : str or int, default=None
            The field or column of the times.
        times : iterable or callable, default=None
            In place of ``time_column``: one time for each document, or a function
            from a file's ``Path`` to the time of its documents.
        time_format : str, default=None
            A ``strptime`` format such as ``"%d/%m/%Y"``, for times from
            ``time_column`` or a function that are neither numbers nor ISO dates.
        delimiter : str, default=None
            What separates cells; by default comma, tab, semicolon or bar is detected.
        encoding : str, default=None
            By default UTF-8, UTF-16 and Windows-1252 are told apart for each file.
        decode_error : {"strict", "replace", "ignore"}, default="strict"
            What to do with bytes that are not of the encoding, which for the last two
            is UTF-8 unless it is given or the file is UTF-16.
        tokenizer : callable, default=None
            As for :meth:`from_texts`.
        lowercase : bool, default=True
            As for :meth:`from_texts`.
        dir : path, default=None
            A folder to build into, as for :meth:`save`. The tokens then go to disk as
            they are read, and the result is memory-mapped.
        verbose : int, default=0
            1 shows a count of the documents read.

        Returns
        -------
        Corpus
            The documents, in order.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from skprior import Corpus
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "news.csv")
        ...     _ = path.write_text("year;text\\n1939;War came.\\n1945;Peace, at last.")
        ...     corpus = Corpus.from_files(path, time_column="year")
        >>> corpus[1], corpus.times
        (['peace', 'at', 'last'], array([1939, 1945]))
        """
        if times is not None and time_column is not None:
            raise ValueError("Pass times or time_column, not both.")
        files, is_single = find_files(
            paths, None if dir is None else as_path("dir", dir)
        )
        reader = FileReader(
            files=files,
            format=choose_format(format, files, is_single),
            text_column=text_column,
            time_column=time_column,
            time_of_file=times if callable(times) else None,
            time_format=time_format,
            delimiter=delimiter,
            encoding=encoding,
            decode_error=decode_error,
        )
        is_given = times is not None and not callable(times)
        get_times = _time_source(times) if is_given else reader.times
        return cls._build(reader, get_times, tokenizer, lowercase, dir, verbose)

    @classmethod
    def _build(
        cls,
        documents: Iterable[Any],
        get_times: Callable[[], Times | None],
        tokenizer: Tokenizer | None,
        lowercase: bool,
        dir: PathLike | None,
        verbose: int,
    ) -> "Corpus":
        check_flag("lowercase", lowercase)
        name = name_tokenizer(tokenizer)
        if verbose:
            documents = _with_progress(documents)
        if dir is None:
            tokens = tokenise(documents, tokenizer, lowercase)
            return cls._of(tokens, get_times(), lowercase, name)
        with writing_folder(as_path("dir", dir)) as writer:
            tokens = tokenise(documents, tokenizer, lowercase, spill=writer.add_ids)
            times = get_times()
            _check_one_time_each(times, tokens)
            writer.finish(tokens, times, lowercase, name)
        del tokens  # The words are about to be read again.
        return cls.load(dir)

    def save(self, dir: PathLike) -> "Corpus":
        """Write the documents to a folder.

        Parameters
        ----------
        dir : path
            A new or empty folder, or one that holds a saved corpus, which is replaced
            in one step. If the save fails, the folder stays as it was.

        Returns
        -------
        Corpus
            The saved corpus, as :meth:`load` gives it.

        Examples
        --------
        >>> import tempfile
        >>> from skprior import Corpus
        >>> folder = tempfile.mkdtemp()
        >>> Corpus.from_texts(["A fine film.", "Don't bother."]).save(folder)
        <Corpus of 2 documents and 5 tokens>
        """
        self._check_unaltered()
        with writing_folder(as_path("dir", dir)) as writer:
            words, pieces = pack_in_pieces(self._tokens)
            for piece in pieces:
                writer.add_ids(piece)
            tokens = replace(self._tokens, types=words)
            writer.finish(tokens, self._times, self._lowercase, self._tokenizer_name)
        return self.load(dir)

    @classmethod
    def load(cls, dir: PathLike) -> "Corpus":
        """Check a saved corpus, and map its tokens into memory.

        Parameters
        ----------
        dir : path
            A folder written by :meth:`save`. One that is cut short, altered or of a
            newer format raises ``ValueError``.

        Returns
        -------
        Corpus
            The documents. All processes that open the folder share their memory.

        Examples
        --------
        >>> import tempfile
        >>> from skprior import Corpus
        >>> folder = tempfile.mkdtemp()
        >>> _ = Corpus.from_texts(["A fine film."], dir=folder)
        >>> Corpus.load(folder)[0]
        ['a', 'fine', 'film']
        """
        saved = open_folder(as_path("dir", dir))
        corpus = cls._of(
            saved.tokens, saved.times, saved.lowercase, saved.tokenizer_name
        )
        corpus._origin = pickling.Origin(saved.path, saved.checksum, opened=saved)
        return corpus

    def to_memory(self) -> "Corpus":
        """Copy these documents, and no others, into a corpus that needs no folder.

        Returns
        -------
        Corpus
            A corpus that is pickled whole, for workers that share no disk.

        Examples
        --------
        >>> import pickle, tempfile
        >>> from skprior import Corpus
        >>> saved = Corpus.from_texts(["A fine film."], dir=tempfile.mkdtemp())
        >>> b"film" in pickle.dumps(saved), b"film" in pickle.dumps(saved.to_memory())
        (False, True)
        """
        self._check_unaltered()
        tokens = pack(self._tokens)
        return self._of(tokens, self._times, self._lowercase, self._tokenizer_name)

    @property
    def times(self) -> NDArray[Any] | None:
        """The time of each document, or ``None``."""
        return None if self._times is None else self._times.as_array().copy()

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all documents."""
        return int(self._tokens.lengths.sum())

    @property
    def shape(self) -> tuple[int]:
        """``(n_documents,)``, by which scikit-learn knows that it can be sliced."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self._tokens)

    def __iter__(self) -> Iterator[list[str]]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # as scikit-learn indexes anything with a shape
        tokens = self._tokens
        if isinstance(key, int | np.integer):
            ids = tokens.ids[tokens.starts[key] : tokens.stops[key]]
            return [tokens.types[type_id] for type_id in ids.tolist()]
        if np.ndim(tokens.starts[key]) != 1:
            raise IndexError("A Corpus takes one index, slice, index array or mask.")
        selection = copy.copy(self)
        selection._tokens = tokens.select(key)
        selection._times = None if self._times is None else self._times.select(key)
        selection._origin = None if self._origin is None else self._origin.select(key)
        return selection

    def _with_times(self, times: Times | None) -> "Corpus":
        """Give the same documents with other times."""
        corpus = copy.copy(self)
        corpus._times = times
        if self._origin is not None:
            corpus._origin = replace(self._origin, keeps_times=False)
        return corpus

    def _check_unaltered(self) -> None:
        if self._origin is not None:
            self._origin.open().check_unaltered()

    def __copy__(self) -> "Corpus":
        corpus = type(self).__new__(type(self))
        vars(corpus).update(vars(self))
        return corpus

    def __deepcopy__(self, memo: object) -> "Corpus":
        return copy.copy(self)  # Nothing in a corpus ever changes.

    def __getstate__(self) -> dict[str, Any]:
        return pickling.get_state(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickling.set_state(self, state)

    def __repr__(self) -> str:
        if self._origin is not None and self._origin.opened is None:
            return f"<Corpus at {self._origin.path}>"
        return f"<Corpus of {len(self):,} documents and {self.n_tokens:,} tokens>"


def _time_source(times: Any) -> Callable[[], Times | None]:
    """Parse times before a long read if they are all there, and else after it."""
    if times is None:
        return lambda: None
    if isinstance(times, Iterator) or (isinstance(times, Sized) and len(times) == 0):
        return lambda: parse_times(times)
    parsed = parse_times(times)
    return lambda: parsed


def _check_one_time_each(times: Times | None, tokens: Tokens) -> None:
    if times is not None and len(times.values) != len(tokens):
        raise ValueError(
            f"times has {len(times.values)} entries for {len(tokens)} documents."
        )


def _with_progress(documents: Iterable[Any]) -> Iterator[Any]:
    total = len(documents) if isinstance(documents, Sized) else None
    with progress_bar(total, 1, "Tokenising", "documents") as advance:
        for document in documents:
            yield document
            advance(1)


def name_tokenizer(tokenizer: Tokenizer | None) -> str | None:
    """Describe a tokenizer in a way that is the same in another process."""
    if tokenizer is None:
        return None
    return str(getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__))
