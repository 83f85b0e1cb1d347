"""What is learned about the named dimensions before the main fit, to guide it."""

from typing import NamedTuple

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


class Guidance(NamedTuple):
    consensus: Consensus | None
    topics: Space | None  # kept only for adapting


def find_guidance(
    settings: Settings, evidence: Evidence, stages: Stages, resumed: Earlier | None
) -> Guidance:
    """Gather the views, the pretrained vectors and an earlier fit into a prior."""
    anchors, counts = evidence.anchors, evidence.word_counts
    outside = None
    if evidence.outside is not None:
        with one_blas_thread():
            outside = consensus.outside_scores(
                evidence.outside, anchors, evidence.names
            )
    if settings.n_views == 1:
        prior = (
            None
            if outside is None
            else consensus.outside_consensus(outside, settings.tau)
        )
        return Guidance(prior, None)
    with one_blas_thread():
        sigma = settings.variances.sigma
        views = fit_views(stages.optimiser, settings.n_views, stages.n_passes, sigma)
        borrow_from_relatives(views, evidence.text.vocabulary, counts)
        topics = topic_space(views, _passages(settings, evidence, stages))
        scores = consensus.corpus_scores(views, topics, anchors, counts)
    if outside is not None:
        scores = consensus.blend_with_outside(
            scores, outside, anchors, counts, settings.tau
        )
    scores = consensus.zero_at_neutral_words(scores, anchors, settings.variances.psi)
    if resumed is not None:
        before, rows = resumed.model.word_counts_[resumed.sources], resumed.rows
        share = (before / (before + counts[rows]))[:, np.newaxis]
        scores[rows] += share * (resumed.scores() - scores[rows])
    return Guidance(
        consensus.firm_consensus(scores, counts), topics if settings.adapts else None
    )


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
