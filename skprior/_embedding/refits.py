"""The one way to fit a word model again, comparably, on other documents or anchors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skprior._base.pretrained import OutsideVectors
from skprior._corpus.corpus import Corpus
from skprior._embedding.base import PriorEmbedding
from skprior._embedding.consensus import constants as tuned
from skprior._embedding.consensus.scores import Views
from skprior._embedding.schema import WORD_STATE
from skprior._embedding.slices.partition import Partition
from skprior._embedding.train.fit import LEAST_PASSES
from skprior._embedding.train.inputs import Shortcut
from skprior._runtime.training import auto_passes


@dataclass(frozen=True)
class RefitPlan:
    """What a refit takes over from the reference fit: its words, anchors and slices.

    Choosing words afresh would drop those that fall just under ``min_count``, match
    wildcards differently, and split a phrase that is left out of the anchors. All that
    a fit learns from the text, it learns again.
    """

    model_class: type[PriorEmbedding]
    state: dict[str, Any]  # The parameters, the vocabulary and the anchors.
    partition: Partition
    outside: OutsideVectors | None
    views: Views | None
    brief: Shortcut | None  # if refits on resamples can be brief

    @classmethod
    def from_fit(cls, model: PriorEmbedding, corpus: Corpus) -> Self:
        """Fit the model, and prepare refits on variations of this corpus."""
        groundwork: list[Any] = []
        model._hand_over = lambda *parts: groundwork.extend(parts)
        try:
            model.fit(corpus)
        finally:
            del model._hand_over
        partition, outside, found = groundwork
        learned = {*model._schema.fitted, *model._schema.derived} - set(WORD_STATE)
        state = {name: v for name, v in vars(model).items() if name not in learned}
        state.update(verbose=0, n_views=model.n_views_, pretrained=None)
        brief = found.for_brief_refits if _can_be_brief(model) else None
        return cls(type(model), state, partition, outside, found.views, brief)

    def fit(
        self,
        corpus: Corpus,
        seed: int | None = None,
        dropped_anchors: NDArray[np.bool_] | None = None,
    ) -> PriorEmbedding:
        """Give a fitted model; ``dropped_anchors`` marks rows of ``anchor_report_``.

        Without a new seed the fit is the reference's own, whose views need no second
        training. With one it may be brief, and then has only the named columns.
        """
        model = self.model_class.__new__(self.model_class)
        model.__dict__ = dict(self.state)
        shortcut = Shortcut(views=self.views)
        if seed is not None:
            model.random_state, shortcut = seed, self.brief or Shortcut()
            if self.brief is not None:
                n_tokens = int(model.word_counts_.sum())
                n_passes = auto_passes("auto", n_tokens, LEAST_PASSES)
                model.max_iter = max(3, round(tuned.BRIEF_PASSES * n_passes))
                model.n_components = len(model.dimension_names_)
        model._refit(corpus, self.partition, self.outside, dropped_anchors, shortcut)
        return model


def _can_be_brief(model: PriorEmbedding) -> bool:
    """Tell whether the views lead, and the user has left the length of the fit to us.

    Slices are learned from the main fit's vectors, and only that fit places the anchors
    that are not pinned.
    """
    return (
        model.n_views_ > 1
        and model.word_counts_.sum() >= tuned.LEAST_BRIEF_TOKENS
        and model._partition_kind is None
        and model.max_iter == "auto"
        and model.init is None
        and not model.early_stopping
        and model.prior != "truncated"
        and model.gamma == "auto"
        and "neutral" not in model.anchor_report_["pole"]
    )
