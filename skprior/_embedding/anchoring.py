"""The step of ``fit`` that chooses the vocabulary and finds the anchors in it."""

from typing import Any

from skprior._base.text import TextEstimator
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchor_entries import find_phrases, read_entries
from skprior._embedding.anchor_report import report_anchors


class AnchoredEstimator(TextEstimator):
    """A text estimator whose last components are named by ``anchors``."""

    n_components: int
    anchors: Any

    def _check_anchors(self) -> None:
        if read_entries(self.anchors, self.lowercase) and (
            len(self.anchors) > self.n_components
        ):
            raise ValueError(
                f"anchors names {len(self.anchors)} dimensions, more than "
                f"n_components={self.n_components}. Raise n_components."
            )

    def _fit_words(self, corpus: Corpus) -> None:
        """Set the vocabulary, and match the anchors to it."""
        entries = read_entries(self.anchors, self.lowercase)
        phrases = find_phrases(
            entries, corpus._tokens.types, self.tokenizer, self.lowercase
        )
        keep = [entry.text for entry in entries if not entry.is_pattern]
        keep += [name for name, _ in phrases]
        counts = self._fit_vocabulary(corpus, keep, phrases)
        self.dimension_names_ = list(dict.fromkeys(e.dimension for e in entries))
        self.anchor_report_ = report_anchors(
            entries, self.vocabulary_, self.word_counts_, counts, self.min_count
        )
