"""Turn an estimator's ``X`` into a corpus, or check the corpus that it is."""

from typing import Any

from skprior._corpus.corpus import Corpus
from skprior._corpus.tokenisation import Tokenisation
from skprior._text.categories import parse_categories
from skprior._text.documents import find_documents, find_labelled_documents
from skprior._text.rules import TextRules
from skprior._text.times import parse_times
from skprior._text.tokens import tokenise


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
