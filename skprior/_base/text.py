"""The path from text to vocabulary rows, which all text estimators share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import State, StoredEstimator
from skprior._corpus.access import tokenisation_of, tokens_of
from skprior._corpus.corpus import Corpus
from skprior._corpus.reading import (
    read_corpus,
    read_labelled_corpus,
    respell,
)
from skprior._runtime.parallel import count_threads
from skprior._runtime.records import are_strings, require
from skprior._runtime.validation import check_integer, check_stored_array, check_verbose
from skprior._text.encoded import DROPPED, EncodedCorpus, Phrase, sort_phrases
from skprior._text.rules import TextRules
from skprior._text.spelling import SPELLING, SPELLINGS
from skprior._text.stop_words import StopWords, find_stop_words
from skprior._text.vocabulary import Vocabulary, build_vocabulary

# The part of a schema that every text estimator has.
TEXT_FITTED = (
    "vocabulary_",
    "word_counts_",
    "_phrases",
    "_spelling",
    "_corpus_pattern",
)


def migrate_text_to_2(state: State) -> None:
    """Do the part of the migration from version 1 that all text estimators share."""
    state["token_pattern"] = None
    if "vocabulary_" in state:
        state.update(_spelling=1, _corpus_pattern=None)
        if "_phrases" in state:
            state["_phrases"] = sort_phrases(state["_phrases"])


class TextEstimator(TransformerMixin, StoredEstimator):
    """Base of the estimators that read text.

    A subclass's ``fit`` runs inside ``_fitting()``, and calls ``_check_parameters``
    and ``_read``.
    """

    lowercase: bool
    stop_words: str | Collection[str] | None
    tokenizer: Callable[[str], list[str]] | None
    token_pattern: str | None
    min_count: int
    max_features: int | None
    text_column: Any
    n_jobs: int | None
    verbose: int | str

    _min_count_options: tuple[str, ...] = ()  # besides a number
    # The version of the spelling rules that made the vocabulary.
    _spelling: int = SPELLING
    # The token_pattern of the Corpus that was fitted, which later text needs too.
    _corpus_pattern: str | None = None

    def _check_parameters(self) -> None:
        """Check the text and running parameters; subclasses add their own."""
        TextRules(self.lowercase, self.tokenizer, self.token_pattern)
        check_integer("min_count", self.min_count, low=1, also=self._min_count_options)
        check_integer("max_features", self.max_features, low=1, also=[None])
        check_verbose(self.verbose)
        count_threads(self.n_jobs)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        with super()._fitting():
            self._spelling, self._corpus_pattern = SPELLING, None
            yield

    def _rules(self, corpus: Corpus | None = None) -> TextRules:
        """Give the rules by which this estimator reads text, or will once fitted.

        An estimator with no tokeniser of its own takes the ``token_pattern`` of the
        corpus that it was fitted on, or of ``corpus``, which it is being fitted on.
        """
        pattern = self.token_pattern
        if pattern is None and self.tokenizer is None:
            pattern = self._corpus_pattern
            if corpus is not None:
                pattern = tokenisation_of(corpus).token_pattern
        is_fitted = self._schema.is_fitted(vars(self))
        return TextRules(
            self.lowercase, self.tokenizer, pattern, self._spelling, is_fitted
        )

    def _text_parameters(self) -> dict[str, Any]:
        """Give the parameters that a nested estimator needs to read text alike."""
        return {
            "lowercase": self.lowercase,
            "tokenizer": self.tokenizer,
            "token_pattern": self._rules().token_pattern,
            "text_column": self.text_column,
        }

    def _read(self, X: Any) -> Corpus:
        """Tokenise any accepted form of input, reading it once."""
        return self._respell(read_corpus(X, self._rules(), self.text_column))

    def _read_labelled(
        self,
        X: Any,
        column: Any,
        kind: Literal["time", "category"],
        order: list[str] | None = None,
    ) -> Corpus:
        """As ``_read``, with each document's slice; ``order`` lists named times."""
        return self._respell(
            read_labelled_corpus(
                X, self._rules(), self.text_column, column, kind, order
            )
        )

    def _respell(self, corpus: Corpus) -> Corpus:
        return respell(corpus, self._spelling, getattr(self, "vocabulary_", {}))

    def _fit_rules(self, corpus: Corpus) -> StopWords:
        """Note how the training corpus was tokenised, and find its stop words."""
        self._corpus_pattern = tokenisation_of(corpus).token_pattern
        return find_stop_words(self.stop_words, self._rules(), tokens_of(corpus).types)

    def _fit_vocabulary(self, corpus: Corpus) -> None:
        self._store_vocabulary(self._choose_vocabulary(corpus, self.min_count), corpus)

    def _choose_vocabulary(
        self,
        corpus: Corpus,
        min_count: int,
        keep: Collection[str] = (),
        phrases: Collection[Phrase] = (),
    ) -> Vocabulary:
        """Words in ``keep`` are exempt from ``stop_words`` and ``max_features``."""
        tokens = tokens_of(corpus)
        stop_words = find_stop_words(self.stop_words, self._rules(corpus), tokens.types)
        joined = {run for _, run in phrases}
        return build_vocabulary(
            tokens,
            min_count=min_count,
            max_features=self.max_features,
            stop_words=stop_words.words,
            keep=keep,
            phrases=[*phrases, *(p for p in stop_words.phrases if p[1] not in joined)],
        )

    def _store_vocabulary(self, vocabulary: Vocabulary, corpus: Corpus) -> None:
        self._corpus_pattern = tokenisation_of(corpus).token_pattern
        self.vocabulary_ = vocabulary.rows
        self.word_counts_ = vocabulary.counts
        self._phrases = vocabulary.phrases

    def _encode(self, corpus: Corpus) -> EncodedCorpus:
        """View a corpus as rows of the fitted vocabulary."""
        check_is_fitted(self)
        return EncodedCorpus.with_sorted_phrases(
            tokens_of(corpus), self.vocabulary_, self._phrases
        )

    def _check_state(self) -> None:
        words = self.vocabulary_
        require(isinstance(words, dict) and are_strings(list(words)))
        require(list(words.values()) == list(range(len(words))))
        check_stored_array("word_counts_", self.word_counts_, np.int64, (len(words),))
        for name, run in self._phrases:
            require(name == DROPPED or name in words)
            require(are_strings(run) and len(run) > 1)
        require(self._spelling in SPELLINGS)
        require(isinstance(self._corpus_pattern, str | None))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags
