"""Turn an estimator's ``X`` into a corpus, or check the corpus that it is."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

from skprior._corpus.access import make_corpus
from skprior._corpus.corpus import Corpus
from skprior._text.documents import find_documents, find_labelled_documents
from skprior._text.encoded import EncodedCorpus
from skprior._text.frames import as_table
from skprior._text.labels import read_categories
from skprior._text.rules import TextRules, Tokenisation
from skprior._text.spelling import SPELLING, has_typography, normalise
from skprior._text.times import parse_times
from skprior._text.tokens import Tokens, tokenise


def read_corpus(X: Any, rules: TextRules, text_column: Any) -> Corpus:
    """Tokenise ``X`` as an estimator with these parameters does."""
    if isinstance(X, Corpus):
        X._check_unaltered()
        X._parts.tokenisation.check_readable(rules)
        return X
    tokens = tokenise(find_documents(X, text_column), rules)
    return make_corpus(tokens, Tokenisation.of(rules))


def as_one_document(document: Any) -> Any:
    """Give ``explain``'s argument as an ``X``."""
    labels = getattr(document, "index", ()) if hasattr(document, "to_frame") else ()
    if any(isinstance(label, str) for label in labels):  # a row of a DataFrame
        return document.to_frame().T.infer_objects()
    is_whole = isinstance(document, Corpus) or as_table(document) is not None
    return document if is_whole else [document]


def read_labelled_corpus(
    X: Any,
    rules: TextRules,
    text_column: Any,
    column: Any,
    what: Literal["time", "category"],
    order: list[str] | None = None,
) -> Corpus:
    """As ``read_corpus``, with a time or a category for each document.

    ``order`` lists the times in order, if they are names.
    """
    if isinstance(X, Corpus):
        if (X._parts.times if what == "time" else X._parts.categories) is None:
            name = "times" if what == "time" else "categories"
            raise ValueError(f"This Corpus has no {name}. Pass them when you build it.")
        return read_corpus(X, rules, text_column)
    documents, labels = find_labelled_documents(X, text_column, column, what)
    tokens, tokenisation = tokenise(documents, rules), Tokenisation.of(rules)
    if what == "time":
        return make_corpus(tokens, tokenisation, times=parse_times(labels, order))
    return make_corpus(tokens, tokenisation, categories=read_categories(labels))


def respell(corpus: Corpus, spelling: int, vocabulary: Collection[str]) -> Corpus:
    """Give the corpus as a model with this ``spelling`` and vocabulary spells it.

    The tokens are copied only if a word changes, which takes a ligature or the like.
    """
    parts, made = corpus._parts, corpus._parts.tokenisation
    if made.spelling == spelling:
        return corpus
    types = parts.tokens.types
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
    ids, bounds = EncodedCorpus(parts.tokens, rows).gather()
    tokens = Tokens(ids, bounds[:-1], bounds[1:], list(words))
    made = replace(made, spelling=spelling)
    return make_corpus(tokens, made, parts.times, parts.categories)
