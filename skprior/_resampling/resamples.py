"""The cluster bootstrap: refit on resamples of the groups, and keep their scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.fitted import FittedWords
from skprior._embedding.train.fit import fit_words
from skprior._embedding.train.inputs import PreparedCorpus, WordSettings
from skprior._resampling.refit import Refitter
from skprior._resampling.units import Draws
from skprior._runtime.training import draw_seed
from skprior._stats.designs import Units
from skprior._stats.variance import Correction, PooledDesign, SamplingDesign

Arrays = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Resamples:
    """A fitted bootstrap: the main fit, and the scores of its refits."""

    model: FittedWords
    scores: NDArray[np.float32]  # resamples x dimensions x slices x words
    pooling: Arrays  # the rest of ``_score_arrays``
    design: SamplingDesign | PooledDesign
    draws: Draws | None
    has_groups: bool

    def word_scores(
        self, dimension: int, rows: NDArray[np.int64], index: int | None
    ) -> NDArray[np.float64]:
        """Give the main fit's scores, and below them those of each resample.

        A row of -1 is an unknown word, and a slice of ``None`` is the mean of all.
        """
        main = self.model.vectors(
            index, self.model.named_columns.start + dimension, rows
        )
        places = range(len(self.model.partition)) if index is None else [index]
        total = sum(self.scores[:, dimension, at, rows].astype(float) for at in places)
        return np.where(rows < 0, np.nan, np.vstack([main, total / len(places)]))

    def correct(self, weights: Any) -> Correction:
        """Give the small-sample correction of estimates that weigh the slices so.

        It is NaN for one that rests only on slices with a single group, since those
        show nothing of how groups vary.
        """
        factors, degrees = self.design.correct(weights)
        n_units = self.design.n_units
        on_lone, on_others = (abs(weights) @ m for m in (n_units == 1, n_units > 1))
        return np.where((on_lone > 0) & (on_others == 0), np.nan, factors), degrees


def fit_resamples(
    refitter: Refitter, units: Units, n_resamples: int
) -> tuple[Arrays, NDArray[np.uint8]]:
    """Give each of ``_score_arrays``, and the groups' draws, with a row a resample."""
    seeds, draws = [], []
    for _ in range(n_resamples):
        seeds.append(refitter.new_seed())
        draws.append(units.draw(refitter.generator))
    variations = zip(seeds, map(units.documents, draws), strict=True)
    arrays = {
        name: np.full((n_resamples, *array.shape), np.nan, dtype=np.float32)
        for name, array in _score_arrays(refitter.reference.words).items()
    }
    refits = refitter.run(_fit_resample, variations, n_resamples)
    for index, (rows, found) in enumerate(refits):
        for name, array in arrays.items():
            array[index][..., rows] = found[name]
    return arrays, np.array(draws)


def _fit_resample(
    settings: WordSettings,
    prepared: PreparedCorpus,
    draw: tuple[int, NDArray[np.int64]],
) -> tuple[list[int], Arrays]:
    """Give the rows of the words that these documents hold, and their scores."""
    seed, documents = draw
    settings = replace(settings, seed=draw_seed(seed))
    words = fit_words(settings, prepared.with_documents(documents)).words
    rows = [prepared.vocabulary.rows[word] for word in words.vocabulary]
    return rows, _score_arrays(words)


def _score_arrays(model: FittedWords) -> Arrays:
    """Give enough to score any word or document: the word ``scores``, and the pooling.

    That is ``pooled`` if documents average other scores than those, and ``weights``
    if words count unequally. The last axis of each is the vocabulary.
    """
    arrays = {"scores": model.named_scores()}
    if model.adapted_scores is not None:
        arrays["pooled"] = model.pooled_scores()
    if (weights := model.pooling.word_weights) is not None:
        arrays["weights"] = weights
    return arrays
