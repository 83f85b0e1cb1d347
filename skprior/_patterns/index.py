"""Which words each document holds, and which documents hold each word."""

from dataclasses import dataclass

import numpy as np

from skprior._runtime.parallel import progress_bar, split_by_size, task_runner
from skprior._runtime.validation import check_fits_in_memory
from skprior._text.encoded import EncodedCorpus

from . import _kernels

MAX_DOCUMENTS = 2**31 - 2
MAX_WORDS = 10_000_000

_TOKENS_PER_TASK = 1 << 18
_TASKS_AT_ONCE = 32


@dataclass(frozen=True)
class InvertedIndex:
    """Words are ranks here: 0 is the word in the most documents."""

    words: np.ndarray  # of each document, distinct and by rank
    offsets: np.ndarray
    postings: np.ndarray  # the documents of each word
    posting_offsets: np.ndarray
    supports: np.ndarray
    work: np.ndarray  # for each word, how many pairs its documents give it as the root

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1


def split_documents(corpus: EncodedCorpus) -> list[slice]:
    # Each task sets up arrays with an entry a word. With at least as many tokens as
    # there are words, that never costs more than the task's real work.
    size = max(_TOKENS_PER_TASK, len(corpus.vocabulary))
    return split_by_size(corpus.lengths, size)


def count_words(corpus: EncodedCorpus) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's number of tokens and number of documents."""
    occurrences, supports = np.zeros((2, len(corpus.vocabulary)), dtype=np.int64)
    for part in split_documents(corpus):
        _kernels.count_words(*corpus.gather(part), occurrences, supports)
    return occurrences, supports


def invert_rows(rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the position in `rows` of each number below `n_rows`, or -1."""
    ranks = np.full(n_rows, -1, dtype=np.int32)
    ranks[rows] = np.arange(len(rows))
    return ranks


def build_index(
    corpus: EncodedCorpus,
    rows: np.ndarray,
    supports: np.ndarray,
    n_jobs: int | None,
    verbose: int | str,
) -> InvertedIndex:
    """Index the vocabulary `rows`, given by rank with their `supports`."""
    size = int(supports.sum())
    check_fits_in_memory(
        8 * size,
        "The index of the documents",
        "Lower max_df or max_features, pass stop_words, or fit on fewer documents.",
    )
    index = InvertedIndex(
        words=np.empty(size, dtype=np.int32),
        offsets=np.zeros(len(corpus) + 1, dtype=np.int64),
        postings=np.empty(size, dtype=np.int32),
        posting_offsets=np.cumsum([0, *supports], dtype=np.int64),
        supports=supports.astype(np.int32),
        work=np.zeros(len(rows), dtype=np.int64),
    )
    cursors = index.posting_offsets[:-1].copy()

    def sort(part: slice) -> tuple[np.ndarray, np.ndarray]:
        held = corpus.incidence(part)[:, rows].tocsr()
        return held.indices.astype(np.int32), held.indptr.astype(np.int64)

    parts = split_documents(corpus)
    with (
        progress_bar(len(corpus), verbose, "Indexing", "documents") as advance,
        task_runner(n_jobs) as run,
    ):
        # In batches: otherwise the threads could run far ahead of this loop, and their
        # waiting results would add up to a second copy of the corpus.
        for first in range(0, len(parts), _TASKS_AT_ONCE):
            batch = parts[first : first + _TASKS_AT_ONCE]
            for part, (words, offsets) in zip(batch, run(sort, batch), strict=True):
                start = index.offsets[part.start]
                index.words[start : start + len(words)] = words
                index.offsets[part.start : part.stop + 1] = start + offsets
                _kernels.add_postings(
                    words, offsets, part.start, index.postings, cursors, index.work
                )
                advance(part.stop - part.start)
    return index
