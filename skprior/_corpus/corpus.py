"""The public container of tokenised documents."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._corpus import pickling
from skprior._corpus.files import FileReader, choose_format, find_files
from skprior._corpus.folder import SavedCorpus, open_folder, write_folder
from skprior._corpus.packing import CorpusParts, pack_in_pieces
from skprior._runtime.atomic import as_path
from skprior._runtime.parallel import progress_bar
from skprior._runtime.public import public
from skprior._text.documents import find_documents, find_labelled_documents
from skprior._text.labels import find_column, mark_labels, read_categories
from skprior._text.rules import TextRules, Tokenisation, Tokenizer
from skprior._text.times import parse_times
from skprior._text.tokens import Spill, Tokens, tokenise

PathLike = str | os.PathLike[str]


@public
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

    _origin: pickling.Origin | None = None

    def __init__(self) -> None:
        raise TypeError("Build a Corpus with Corpus.from_texts, from_files or load.")

    @cached_property
    def _parts(self) -> CorpusParts:
        """A plain attribute, except in a corpus that was unpickled from a path."""
        assert self._origin is not None
        return self._origin.parts()

    @classmethod
    def _from_parts(
        cls, parts: CorpusParts, origin: pickling.Origin | None = None
    ) -> Self:
        corpus = cls.__new__(cls)
        corpus._parts, corpus._origin = parts, origin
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
        categories: Any = None,
        category_column: Any = None,
        token_pattern: str | None = None,
        dir: PathLike | None = None,
        verbose: int | str = "auto",
    ) -> "Corpus":
        """Tokenise strings or token lists in one pass.

        Parameters
        ----------
        X : iterable of str or of lists of str, DataFrame or Corpus
            The documents. A generator is read once. A corpus keeps its tokens, and
            its times and categories unless others are given.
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
        categories : iterable, default=None
            One category for each document, such as a party: all strings, all integers
            or all booleans. :class:`CategoricalPriorEmbedding` needs them.
        category_column : str, default=None
            In place of ``categories``: the column of a DataFrame that holds them.
        token_pattern : str, default=None
            A regular expression that matches a token, in place of the built-in
            tokeniser; see :ref:`inputs`. An estimator that reads the corpus must have
            this pattern or none.
        dir : path, default=None
            A folder to build into, as for :meth:`save`. The tokens then go to disk as
            they are read, and the result is memory-mapped.
        verbose : int or "auto", default="auto"
            ``"auto"`` shows the progress of long work in a terminal or notebook. 1
            always shows it, and 0 never does.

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
        if categories is not None and category_column is not None:
            raise ValueError("Pass categories or category_column, not both.")
        rules = TextRules(lowercase, tokenizer, token_pattern)
        marked = mark_labels(X, times, categories)
        if category_column is None:
            documents = find_documents(marked, text_column)
        else:
            documents, categories = find_labelled_documents(
                marked, text_column, category_column, "category"
            )
        times = find_column("times", times, X)
        categories = find_column("categories", categories, X)
        if isinstance(X, Corpus):
            X._check_unaltered()

        def describe(tokens: Tokens) -> CorpusParts:
            if not isinstance(X, Corpus):
                return CorpusParts(tokens, Tokenisation.of(rules))
            own = X._parts.with_own_labels()
            made = own.tokenisation.reread(rules)
            return replace(own, tokens=tokens, tokenisation=made)

        return cls._build(documents, rules, describe, times, categories, dir, verbose)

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
        category_column: str | int | None = None,
        categories: Any = None,
        delimiter: str | None = None,
        quoting: str = "auto",
        sheet: str | int | None = None,
        encoding: str | None = None,
        decode_error: str = "strict",
        tokenizer: Tokenizer | None = None,
        token_pattern: str | None = None,
        lowercase: bool = True,
        dir: PathLike | None = None,
        verbose: int | str = "auto",
    ) -> "Corpus":
        """Tokenise files in one streaming pass; see :ref:`corpus-files`.

        Parameters
        ----------
        paths : path or list of paths
            Files, folders, or patterns such as ``"speeches/*.txt"``. A list is read in
            its order. Folders, with their subfolders but without hidden files, and
            patterns are read in the order of ``sorted`` on their ``Path`` objects.
            Files may be compressed with gzip, bzip2, xz or Zstandard.
        format : {"auto", "text", "lines", "jsonl", "csv", "parquet", "excel"}
            What makes a document: a file, a line (blank ones too), a JSON object, or a
            row of a table. The default, ``"auto"``, goes by the suffix. Files with no
            suffix of JSON or of a table are ``"lines"`` if ``paths`` is the path of one
            file, and otherwise ``"text"``. Parquet files and workbooks need the extras
            ``skprior[parquet]`` and ``skprior[excel]``.
        text_column : str or int, default=None
            The field or column of the documents; by default ``"text"``, or a JSON
            object's only text. ``"data.text"`` is a nested field. A position, from 0,
            reads a table without a header.
        time_column : str or int, default=None
            The field or column of the times.
        times : iterable or callable, default=None
            In place of ``time_column``: one time for each document, or a function
            from a file's ``Path`` to the time of its documents.
        time_format : str, default=None
            A ``strptime`` format such as ``"%d/%m/%Y"``, for times from
            ``time_column`` or a function that are neither numbers nor ISO dates.
        category_column : str or int, default=None
            The field or column of the categories.
        categories : iterable or callable, default=None
            In place of ``category_column``: one category for each document, or a
            function from a file's ``Path`` to the category of its documents.
        delimiter : str, default=None
            What separates cells; by default comma, tab, semicolon or bar is detected.
        quoting : {"auto", "csv", "none"}, default="auto"
            For tables: whether double quotes enclose cells, as in files that pandas or
            ``csv`` wrote, or are only text. Either value also keeps rows that look like
            notes, blank rows or further headers, and takes ``NA`` as text in silence.
        sheet : str or int, default=None
            For workbooks: the name or position, from 0, of the sheet; by default the
            first visible one that holds anything.
        encoding : str, default=None
            By default detected for each file: a code page gets a warning that names
            it, or an error if the file leaves it unclear.
        decode_error : {"strict", "replace", "ignore"}, default="strict"
            What to do with bytes that are not of the encoding.
        tokenizer : callable, default=None
            As for :meth:`from_texts`.
        token_pattern : str, default=None
            As for :meth:`from_texts`.
        lowercase : bool, default=True
            As for :meth:`from_texts`.
        dir : path, default=None
            A folder to build into, as for :meth:`save`. The tokens then go to disk as
            they are read, and the result is memory-mapped.
        verbose : int or "auto", default="auto"
            ``"auto"`` shows the progress of long work in a terminal or notebook. 1
            always shows it, and 0 never does.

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
        if categories is not None and category_column is not None:
            raise ValueError("Pass categories or category_column, not both.")
        rules = TextRules(lowercase, tokenizer, token_pattern)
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
            category_column=category_column,
            category_of_file=categories if callable(categories) else None,
            delimiter=delimiter,
            quoting=quoting,
            sheet=sheet,
            allows_markup=tokenizer is not None,
            encoding=encoding,
            decode_error=decode_error,
        )
        times = None if callable(times) else times
        categories = None if callable(categories) else categories

        def describe(tokens: Tokens) -> CorpusParts:
            made = Tokenisation.of(rules)
            return CorpusParts(tokens, made, reader.times(), reader.categories())

        return cls._build(reader, rules, describe, times, categories, dir, verbose)

    @classmethod
    def _build(
        cls,
        documents: Iterable[Any],
        rules: TextRules,
        describe: Callable[[Tokens], CorpusParts],
        times: Any,
        categories: Any,
        dir: PathLike | None,
        verbose: int | str,
    ) -> "Corpus":
        """Tokenise the documents, and only then read their times and categories."""

        def read(spill: Spill | None) -> CorpusParts:
            parts = describe(tokenise(_with_progress(documents, verbose), rules, spill))
            if times is not None:
                parts = replace(parts, times=parse_times(times))
            if categories is not None:
                parts = replace(parts, categories=read_categories(categories))
            return parts

        if dir is None:
            return cls._from_parts(read(None))
        return cls._mapped(write_folder(as_path("dir", dir), read))

    @classmethod
    def _mapped(cls, saved: SavedCorpus) -> "Corpus":
        origin = pickling.Origin(saved.path, saved.checksum, opened=saved)
        return cls._from_parts(saved.parts, origin)

    def save(self, dir: PathLike) -> "Corpus":
        """Write the documents to a folder.

        Parameters
        ----------
        dir : path
            A new or empty folder, or one that holds a saved corpus, which is replaced
            in one step. If the save fails, the folder stays as it was. Of saves that
            run at once, the last to finish stays, and each returns its own corpus.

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
        parts = self._parts.with_own_labels()

        def pack(spill: Spill) -> CorpusParts:
            words = pack_in_pieces(parts.tokens, spill)
            return replace(parts, tokens=replace(parts.tokens, types=words))

        return self._mapped(write_folder(as_path("dir", dir), pack))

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
        return cls._mapped(open_folder(as_path("dir", dir)))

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
        return self._from_parts(self._parts.packed())

    @property
    def times(self) -> NDArray[Any] | None:
        """The time of each document, or ``None``."""
        times = self._parts.times
        return None if times is None else times.as_array().copy()

    @property
    def categories(self) -> NDArray[Any] | None:
        """The category of each document, or ``None``."""
        categories = self._parts.categories
        return None if categories is None else categories.levels[categories.codes]

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all documents."""
        return int(self._parts.tokens.lengths.sum())

    @property
    def shape(self) -> tuple[int]:
        """``(n_documents,)``, by which scikit-learn knows that it can be sliced."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self._parts.tokens)

    def __iter__(self) -> Iterator[list[str]]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # as scikit-learn indexes anything with a shape
        tokens = self._parts.tokens
        if isinstance(key, int | np.integer):
            ids = tokens.ids[tokens.starts[key] : tokens.stops[key]]
            return [tokens.types[type_id] for type_id in ids.tolist()]
        if np.ndim(tokens.starts[key]) != 1:
            raise IndexError("A Corpus takes one index, slice, index array or mask.")
        selection = copy.copy(self)
        selection._parts = self._parts.select(key)
        selection._origin = self._origin and self._origin.select(key)
        return selection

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


def _with_progress(documents: Iterable[Any], verbose: int | str) -> Iterator[Any]:
    total = len(documents) if isinstance(documents, Sized) else None
    with progress_bar(total, verbose, "Tokenising", "documents") as advance:
        for document in documents:
            yield document
            advance(1)
