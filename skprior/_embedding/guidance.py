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


def first_consensus(settings: Settings, guidance: Guidance) -> Consensus | None:
    """Give the prior that a fit starts under. With views, it is the paper's alone."""
    if guidance.outside is None or guidance.views is not None:
        return None
    return consensus.outside_consensus(guidance.outside, settings.tau)


def final_consensus(
    settings: Settings,
    evidence: Evidence,
    guidance: Guidance,
    fitted: consensus.Scores,
    resumed: Earlier | None,
) -> Consensus:
    """Join the paper's fit, the views, the pretrained vectors and an earlier model."""
    assert guidance.views is not None
    assert guidance.topics is not None
    anchors, counts = evidence.anchors, evidence.word_counts
    with one_blas_thread():
        scores = consensus.corpus_scores(
            guidance.views, guidance.topics, fitted, anchors, counts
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
    return consensus.firm_consensus(scores, counts)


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
