"""What guides the named dimensions beside the anchors' own priors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skprior._embedding import consensus
from skprior._embedding.adapting import adapt_scores
from skprior._embedding.fitting import Stages
from skprior._embedding.pooling import frequency_weights
from skprior._embedding.prior import Consensus
from skprior._embedding.relatives import borrow_from_relatives
from skprior._embedding.settings import Evidence, Settings
from skprior._embedding.space import Space, standardise_rows
from skprior._embedding.starting import Earlier
from skprior._embedding.topics import PooledPassages, topic_space
from skprior._embedding.views import fit_views
from skprior._runtime.blas import one_blas_thread


@dataclass(frozen=True)
class Guidance:
    """The spaces of the views and of the topics, and the pretrained scores."""

    views: Space | None
    topics: Space | None
    outside: consensus.Scores | None

    def __bool__(self) -> bool:
        return self.views is not None or self.outside is not None


def find_guidance(settings: Settings, evidence: Evidence, stages: Stages) -> Guidance:
    views = topics = outside = None
    with one_blas_thread():
        if evidence.outside is not None:
            outside = consensus.outside_scores(
                evidence.outside, evidence.anchors, evidence.names
            )
        if settings.n_views > 1:
            sigma = settings.variances.sigma
            views = fit_views(
                stages.optimiser, settings.n_views, stages.n_passes, sigma
            )
            borrow_from_relatives(views, evidence.text.vocabulary, evidence.word_counts)
            topics = topic_space(views, _passages(settings, evidence, stages))
    return Guidance(views, topics, outside)


def find_consensus(
    settings: Settings,
    evidence: Evidence,
    guidance: Guidance,
    fitted: NDArray[np.floating],
    resumed: Earlier | None,
) -> Consensus:
    """Join the paper's fit, the views, the pretrained vectors and an earlier model."""
    anchors, counts = evidence.anchors, evidence.word_counts
    scores = fitted.astype(np.float64)
    if guidance.views is not None and guidance.topics is not None:
        with one_blas_thread():
            scores = consensus.corpus_scores(
                guidance.views, guidance.topics, scores, anchors, counts
            )
    if guidance.outside is not None:
        scores = consensus.blend_with_outside(
            scores, guidance.outside, anchors, counts, settings.tau
        )
    scores = consensus.zero_at_neutral_words(scores, anchors, settings.variances.psi)
    if resumed is not None:
        before, rows = resumed.model.word_counts_[resumed.sources], resumed.rows
        share = (before / (before + counts[rows]))[:, np.newaxis]
        scores[rows] += share * (resumed.scores() - scores[rows])
    found = consensus.firm_consensus(scores, counts)
    if guidance.views is None and guidance.outside is not None:
        found.variances[np.isnan(guidance.outside)] = np.inf  # Nothing new is known.
    return found


def find_adapted_scores(
    settings: Settings,
    evidence: Evidence,
    stages: Stages,
    topics: Space | None,
    vectors: Space,
) -> NDArray[np.float32]:
    """Adapt the last columns of the fitted ``vectors``, which stand in for views."""
    scores = vectors[:, vectors.shape[1] - len(evidence.names) :].copy()
    passages = _passages(settings, evidence, stages)
    with one_blas_thread():
        if topics is None:
            topics = topic_space(standardise_rows(vectors), passages)
        return adapt_scores(scores, topics, evidence.anchors, passages)


def _passages(settings: Settings, evidence: Evidence, stages: Stages) -> PooledPassages:
    counts = evidence.word_counts
    weights = frequency_weights(counts, settings.is_paper_fit)
    return PooledPassages.of(stages.optimiser.passages.text, weights, counts)
