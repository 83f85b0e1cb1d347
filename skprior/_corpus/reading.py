"""Turn an estimator's ``X`` into a corpus, or check the corpus that it is."""

from typing import Any

from skprior._corpus.corpus import Corpus, name_tokenizer
from skprior._text.documents import find_documents, find_timed_documents
from skprior._text.times import parse_times
from skprior._text.tokens import Tokenizer, tokenise


def read_corpus(
    X: Any, *, tokenizer: Tokenizer | None, lowercase: bool, text_column: Any
) -> Corpus:
    """Tokenise ``X`` as an estimator with these parameters does."""
    if isinstance(X, Corpus):
        _check_usable(X, tokenizer, lowercase)
        return X
    tokens = tokenise(find_documents(X, text_column), tokenizer, lowercase)
    return Corpus._of(tokens, None, lowercase, name_tokenizer(tokenizer))


def read_timed_corpus(
    X: Any,
    *,
    tokenizer: Tokenizer | None,
    lowercase: bool,
    text_column: Any,
    time_column: Any,
    labels: list[str] | None = None,
) -> Corpus:
    """As ``read_corpus``, with a time for each document."""
    if isinstance(X, Corpus):
        _check_usable(X, tokenizer, lowercase)
        if X._times is None:
            raise ValueError("This Corpus has no times. Pass them when you build it.")
        return X
    documents, times = find_timed_documents(X, text_column, time_column)
    tokens = tokenise(documents, tokenizer, lowercase)
    parsed = parse_times(times, labels)
    return Corpus._of(tokens, parsed, lowercase, name_tokenizer(tokenizer))


def _check_usable(corpus: Corpus, tokenizer: Tokenizer | None, lowercase: bool) -> None:
    corpus._check_unaltered()
    if corpus._lowercase != lowercase:
        raise ValueError(
            f"The Corpus was built with lowercase={corpus._lowercase}, but the "
            f"estimator has lowercase={lowercase}. Give both the same value."
        )
    # Without a tokenizer of its own, an estimator takes any tokens as they are.
    if tokenizer is not None and name_tokenizer(tokenizer) != corpus._tokenizer_name:
        raise ValueError(
            f"The Corpus was built with tokenizer={corpus._tokenizer_name}, but the "
            f"estimator has tokenizer={name_tokenizer(tokenizer)}. Give both the same."
        )
