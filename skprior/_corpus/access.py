"""What other packages may read of a Corpus, and the ways they may build one."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from skprior._corpus.corpus import Corpus
from skprior._corpus.packing import CorpusParts
from skprior._text.encoded import join_tokens
from skprior._text.labels import Factor, read_categories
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


def categories_of(corpus: Corpus) -> Factor | None:
    return corpus._parts.categories


def make_corpus(
    tokens: Tokens,
    tokenisation: Tokenisation,
    times: Times | None = None,
    categories: Factor | None = None,
    *,
    kind: type[Kind] = Corpus,  # type: ignore[assignment]
) -> Kind:
    return kind._from_parts(CorpusParts(tokens, tokenisation, times, categories))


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
    times, categories = None, None
    if a.times and b.times:
        times = parse_times([*a.times.as_array(), *b.times.as_array()], a.times.labels)
    if a.categories and b.categories:
        levels = [*a.categories.levels.tolist(), *b.categories.levels.tolist()]
        places = [a.categories.codes, b.categories.codes + len(a.categories.levels)]
        categories = read_categories(levels, check=False).select(np.concatenate(places))
    tokens = join_tokens(a.tokens, b.tokens)
    return make_corpus(tokens, a.tokenisation, times, categories)
