"""What other packages may read of a Corpus, and the ways they may build one."""

import numpy as np

from skprior._corpus.corpus import Corpus
from skprior._text.categories import Categories, parse_categories
from skprior._text.encoded import join_tokens
from skprior._text.rules import Tokenisation
from skprior._text.times import Times, parse_times
from skprior._text.tokens import Tokens


def tokens_of(corpus: Corpus) -> Tokens:
    return corpus._tokens


def tokenisation_of(corpus: Corpus) -> Tokenisation:
    return corpus._tokenisation


def times_of(corpus: Corpus) -> Times | None:
    return corpus._times


def categories_of(corpus: Corpus) -> Categories | None:
    return corpus._categories


def make_corpus(
    tokens: Tokens,
    tokenisation: Tokenisation,
    times: Times | None = None,
    categories: Categories | None = None,
    *,
    kind: type[Corpus] = Corpus,
) -> Corpus:
    return kind._from_parts(tokens, times, categories, tokenisation)


def with_tokens(corpus: Corpus, tokens: Tokens) -> Corpus:
    """Give the same rows, with their times and categories, and other tokens."""
    return corpus._with_tokens(tokens)


def with_times(corpus: Corpus, times: Times | None) -> Corpus:
    """Give the same documents with other times."""
    return corpus._with_times(times)


def with_categories(corpus: Corpus, categories: Categories | None) -> Corpus:
    """Give the same documents with other categories."""
    return corpus._with_categories(categories)


def join_corpora(first: Corpus, second: Corpus) -> Corpus:
    """Copy two corpora that were tokenised alike into one, the first before the second.

    It has times, or categories, if both have them. An empty second adds nothing.
    """
    if not len(second):
        return first
    times = categories = None
    if first._times and second._times:
        times = _join_times(first._times, second._times)
    if first._categories and second._categories:
        categories = _join_categories(first._categories, second._categories)
    tokens = join_tokens(first._tokens, second._tokens)
    return make_corpus(tokens, first._tokenisation, times, categories)


def _join_times(first: Times, second: Times) -> Times:
    if second.labels != first.labels:
        second = parse_times(second.as_array(), first.labels)
    if (first.values.dtype.kind == "M") != (second.values.dtype.kind == "M"):
        raise ValueError(
            f"The times {first.values[0]} and {second.values[0]} are of two kinds. Use "
            "numbers throughout, or dates throughout."
        )
    return Times(np.concatenate([first.values, second.values]), first.labels)


def _join_categories(first: Categories, second: Categories) -> Categories:
    both = parse_categories(
        [*first.labels.tolist(), *second.labels.tolist()], "A category", quiet=True
    )
    places = np.concatenate([first.codes, second.codes + len(first.labels)])
    return both.select(places)
