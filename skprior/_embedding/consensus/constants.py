"""The tuned constants of the consensus, with their reasons.

``python -m benchmarks.word_quality`` measures what a change of one does.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Recipe(NamedTuple):
    """How a view differs from the main fit."""

    window: float  # times the model's
    sigma: float  # times the model's
    subsample: float


# A wide window sees a word's subject, and a narrow one its use. The one between them
# makes seeds agree. Further views repeat these with other seeds, and add little.
RECIPES = [Recipe(4.0, 0.02, 1e-3), Recipe(1.0, 0.05, 1e-4), Recipe(0.25, 0.1, 1e-4)]
VIEW_COMPONENTS, VIEW_NEGATIVES, JOINT_COMPONENTS = 48, 5, 96
# Each principal component of the joined views is scaled by this power of its variance:
# the weak ones are those that change with the seed.
VARIANCE_POWER = 0.15
# Thinning starts at this count at the earliest, or a small corpus would all but vanish.
LEAST_THINNED_COUNT = 100
# Beside views the main fit has half of the automatic passes, but this many at least.
# The other half would not raise its held-out score.
LEAST_MAIN_PASSES = 4

# Relatives share this many first or last letters.
PREFIX_LENGTHS, SUFFIX_LENGTHS = (4, 5, 6, 7), (3, 4)
# How much a word that is hardly seen borrows, and the count at which that halves.
BORROWING, HALF_BORROWING_COUNT = 4.0, 100

# A longer document has several subjects, and counts as several passages.
LONGEST_PASSAGE = 1000
TOPIC_COMPONENTS = 64
# Pooling lets a few directions swamp the rest; this power evens most of that out.
WHITENING = -0.4

# The ridge penalty on an axis, beside rows of length 1. Pretrained vectors have little
# noise to guard against.
PENALTY, OUTSIDE_PENALTY = 10.0, 2.0
# Weights beside the views' score, which has 1. Topics help documents and cost words a
# little, and the main fit's score helps words but changes most with the seed.
TOPIC_WEIGHT, MAIN_WEIGHT = 0.4, 0.3
# The variance of the corpus's score for a word seen n times, on the scale of tau, is
# CORPUS_NOISE / (n + CORPUS_FLOOR).
CORPUS_NOISE, CORPUS_FLOOR = 600.0, 300.0
# Where a well-attested word's two scores lie this many standard deviations apart, the
# corpus uses the word in a sense of its own.
OWN_SENSE_GAP, OWN_SENSE_COUNT = 3.0, 50.0
# The precision of a score's prior, for each use of the word and for 20 more.
PRIOR_PRECISION = 30.0
# How far the true zero may lie from the average word, as a variance.
ZERO_VARIANCE = 0.01

# Adapting's ridge penalty, as a share of the passages' mean variance in a direction.
ADAPTING_PENALTY = 0.12
# In its first guess, a passage's anchors weigh this much beside its words' scores.
ANCHOR_WEIGHT = 3.0
ADAPTING_STEPS = 6


def reliability(counts: NDArray[np.int64]) -> NDArray[np.float32]:
    """Give the share of a word's vector that is signal: a half at 20 uses."""
    return (counts / (counts + 20)).astype(np.float32)
