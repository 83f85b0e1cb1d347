"""The path from text to vocabulary rows, which all text estimators share."""

from collections.abc import Callable, Collection
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import State, StoredEstimator
from skprior._corpus.corpus import Corpus
from skprior._corpus.reading import read_corpus
from skprior._runtime.parallel import count_threads
from skprior._runtime.validation import check_flag, check_integer, check_stored_array
from skprior._text.encoded import EncodedCorpus, Phrase
from skprior._text.spelling import normalise_stop_words
from skprior._text.vocabulary import build_vocabulary

# The part of a schema that every text estimator has.
TEXT_FITTED = ("vocabulary_", "word_counts_", "_phrases")


def migrate_text_to_2(state: State) -> None:
    """Do the part of the migration from version 1 that all text estimators share."""
    state["token_pattern"] = None


class TextEstimator(TransformerMixin, StoredEstimator):
    """Base of the estimators that read text.

    A subclass's ``fit`` runs inside ``_fitting()`` and calls
    ``_check_parameters``, ``_read`` and ``_fit_vocabulary``. Its ``transform``
    returns ``self._transform(self._read(X))``.
    """

    lowercase: bool
    stop_words: str | Collection[str] | None
    tokenizer: Callable[[str], list[str]] | None
    token_pattern: str | None
    min_count: int
    max_features: int | None
    text_column: Any
    n_jobs: int | None
    verbose: int

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit and transform the same documents, tokenising them once.

        Parameters
        ----------
        X : documents
            As for ``fit``.
        y : array-like of shape (n_documents,), default=None
            As for ``fit``.
        **fit_params : dict
            Passed on to ``fit``.

        Returns
        -------
        array or sparse matrix of shape (n_documents, n_features)
            The same as ``fit(X).transform(X)``.
        """
        self._check_parameters()
        corpus = self._read(X)
        with self._fitting():
            # Not transform: its set_output wrapper would lose the index of X.
            return self.fit(corpus, y, **fit_params)._transform(corpus)

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def _transform(self, corpus: Corpus) -> Any:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        """Check the text and running parameters; subclasses add their own."""
        check_flag("lowercase", self.lowercase)
        check_integer("min_count", self.min_count, low=1)
        check_integer("max_features", self.max_features, low=1, also=[None])
        if not isinstance(self.verbose, bool):
            check_integer("verbose", self.verbose, low=0)
        count_threads(self.n_jobs)

    def _read(self, X: Any) -> Corpus:
        """Tokenise any accepted form of input, reading it once."""
        return read_corpus(
            X,
            tokenizer=self.tokenizer,
            lowercase=self.lowercase,
            text_column=self.text_column,
        )

    def _fit_vocabulary(
        self,
        corpus: Corpus,
        keep: Collection[str] = (),
        phrases: Collection[Phrase] = (),
    ) -> dict[str, int]:
        """Set ``vocabulary_``, ``word_counts_`` and the phrases to join.

        Words in ``keep`` are exempt from ``stop_words`` and ``max_features``.
        Returns their counts, those too rare for the vocabulary included.
        """
        vocabulary = build_vocabulary(
            corpus._tokens,
            min_count=self.min_count,
            max_features=self.max_features,
            stop_words=normalise_stop_words(self.stop_words, self.lowercase),
            keep=keep,
            phrases=phrases,
        )
        self.vocabulary_ = vocabulary.rows
        self.word_counts_ = vocabulary.counts
        self._phrases = vocabulary.phrases
        return vocabulary.kept_counts

    def _encode(self, corpus: Corpus) -> EncodedCorpus:
        """View a corpus as rows of the fitted vocabulary."""
        check_is_fitted(self)
        return EncodedCorpus(corpus._tokens, self.vocabulary_, self._phrases)

    def _check_state(self) -> None:
        words = self.vocabulary_
        if not (
            isinstance(words, dict)
            and all(isinstance(word, str) for word in words)
            and list(words.values()) == list(range(len(words)))
        ):
            raise ValueError("The model is damaged: vocabulary_ is not in row order.")
        check_stored_array("word_counts_", self.word_counts_, np.int64, (len(words),))
        if not all(name in words and len(parts) > 1 for name, parts in self._phrases):
            raise ValueError("The model is damaged: it lists a phrase that it lacks.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags
