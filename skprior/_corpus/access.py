"""What other packages may read of a Corpus, and the ways they may build one."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from skprior._corpus.corpus import Corpus
from skprior._corpus.packing import Parts
from skprior._text.categories import Categories, parse_categories
from skprior._text.encoded import join_tokens
from skprior._text.rules import Tokenisation
from skprior._text.times import Times, parse_times
from skprior._text.tokens import Tokens

Kind = TypeVar("Kind", bound=Corpus)


def tokens_of(corpus: Corpus) -> Tokens:
    return corpus._parts.tokens


def tokenisation_of(corpus: Corpus) -> Tokenisation:
    return corpus._parts.tokenisation


def times_of(corpus: Corpus) -> Times | None:
    return corpus._parts.times


def categories_of(corpus: Corpus) -> Categories | None:
    return corpus._parts.categories


def make_corpus(
    tokens: Tokens,
    tokenisation: Tokenisation,
    times: Times | None = None,
    categories: Categories | None = None,
    *,
    kind: type[Kind] = Corpus,  # type: ignore[assignment]
) -> Kind:
    return kind._from_parts(Parts(tokens, tokenisation, times, categories))


def with_tokens(corpus: Corpus, tokens: Tokens) -> Corpus:
    """Give the same rows, with their times and categories, and other tokens."""
    return Corpus._from_parts(replace(corpus._parts, tokens=tokens))


def join_corpora(first: Corpus, second: Corpus) -> Corpus:
    """Copy two corpora that were tokenised alike into one, the first before the second.

    It has times, or categories, if both have them. An empty second adds nothing.
    """
    if not len(second):
        return first
    a, b = first._parts, second._parts
    return make_corpus(
        join_tokens(a.tokens, b.tokens),
        a.tokenisation,
        a.times and b.times and _join_times(a.times, b.times),
        a.categories and b.categories and _join_categories(a.categories, b.categories),
    )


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
