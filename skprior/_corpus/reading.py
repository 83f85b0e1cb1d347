"""Turn an estimator's ``X`` into a corpus, or check the corpus that it is."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from skprior._corpus.corpus import Corpus
from skprior._text.categories import parse_categories
from skprior._text.documents import find_documents, find_labelled_documents
from skprior._text.encoded import EncodedCorpus
from skprior._text.rules import TextRules, Tokenisation
from skprior._text.spelling import SPELLING, has_typography, normalise
from skprior._text.times import parse_times
from skprior._text.tokens import Tokens, tokenise


def read_corpus(X: Any, rules: TextRules, text_column: Any) -> Corpus:
    """Tokenise ``X`` as an estimator with these parameters does."""
    if isinstance(X, Corpus):
        X._check_unaltered()
        X._tokenisation.check_readable(rules)
        return X
    tokens = tokenise(find_documents(X, text_column), rules)
    return Corpus._from_parts(tokens, None, None, Tokenisation.of(rules))


def read_timed_corpus(
    X: Any,
    rules: TextRules,
    text_column: Any,
    time_column: Any,
    labels: list[str] | None = None,
) -> Corpus:
    """As ``read_corpus``, with a time for each document."""
    if isinstance(X, Corpus):
        if X._times is None:
            raise ValueError("This Corpus has no times. Pass them when you build it.")
        return read_corpus(X, rules, text_column)
    documents, times = find_labelled_documents(X, text_column, time_column, "time")
    tokens = tokenise(documents, rules)
    parsed = parse_times(times, labels)
    return Corpus._from_parts(tokens, parsed, None, Tokenisation.of(rules))


def read_categorised_corpus(
    X: Any, rules: TextRules, text_column: Any, category_column: Any
) -> Corpus:
    """As ``read_corpus``, with a category for each document."""
    if isinstance(X, Corpus):
        if X._categories is None:
            raise ValueError(
                "This Corpus has no categories. Pass categories or category_column "
                "when you build it."
            )
        return read_corpus(X, rules, text_column)
    documents, categories = find_labelled_documents(
        X, text_column, category_column, "category"
    )
    tokens = tokenise(documents, rules)
    parsed = parse_categories(categories)
    return Corpus._from_parts(tokens, None, parsed, Tokenisation.of(rules))


def respell(corpus: Corpus, spelling: int, vocabulary: Collection[str]) -> Corpus:
    """Give the corpus as a model with this ``spelling`` and vocabulary spells it.

    The tokens are copied only if a word changes, which takes a ligature or the like.
    """
    made = corpus._tokenisation
    if made.spelling == spelling:
        return corpus
    types = corpus._tokens.types
    if spelling == SPELLING:
        new = {w: normalise(w, made.lowercase) for w in filter(has_typography, types)}
    else:
        # The corpus no longer shows where its ligatures were, but a word that the
        # model knows only with one must not be lost.
        new = {
            plain: word
            for word in filter(has_typography, vocabulary)
            if (plain := normalise(word, made.lowercase)) not in vocabulary
        }
    if all(new.get(word, word) == word for word in (types if new else ())):
        return corpus
    words: dict[str, int] = {}
    rows = {
        old: words.setdefault(word, len(words))
        for old in types
        if (word := new.get(old, old))
    }
    ids, bounds = EncodedCorpus(corpus._tokens, rows).gather()
    respelt = corpus._with_tokens(Tokens(ids, bounds[:-1], bounds[1:], list(words)))
    respelt._tokenisation = replace(made, spelling=spelling)
    return respelt
