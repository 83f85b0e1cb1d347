"""Documents that people have coded, and anchors for what they coded."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from benchmarks._concepts import (
    CONCEPTS,
    POLES_OF_SET,
    Poles,
    records,
    scalings,
    split_poles,
)

N_DOCUMENTS = 1500
# Labels are drawn from the first so many of a shuffle, and the rest are the test.
MOST_CODED = 512
IN_OTHER_LANGUAGES = ("populism", "headlines")

# Name: the corpus, the coded field, and the anchors.
_RATED = {
    "fomc": (
        "fomc_rated",
        "rating",
        split_poles(
            "inflation tightening raise firming strong overheating rising /"
            "unemployment easing lower weak slack accommodative declining"
        ),
    ),
    "valence": ("emobank", "rating", CONCEPTS["feeling"]),
    "arousal": (
        "emobank",
        "arousal",
        split_poles(
            "excited furious thrilled terrified urgent wild /"
            "calm relaxed dull peaceful tired ordinary"
        ),
    ),
    "populism": (
        "bundestag_populism",
        "rating",
        split_poles(
            "eliten lobbyisten konzerne altparteien versagen skandal ideologie /"
            "danke gemeinsam zusammenarbeit freue kollegen ausschuss"
        ),
    ),
    "headlines": (
        "ecosent_nl",
        "rating",
        split_poles(
            "groei winst stijgt herstel goed meer hoger /"
            "verlies crisis daalt failliet slecht minder lager"
        ),
    ),
    "incivility": (
        "incivility",
        "rating",
        split_poles("idiot liar stupid disgrace traitor pathetic shame /"),
    ),
}
# Name: the corpus, the field of its groups' known positions, and the anchors.
POSITIONS = {
    "UK economic": ("manifestos_uk", "rating", POLES_OF_SET["economy"]),
    "UK social": (
        "manifestos_uk",
        "social",
        split_poles(
            "crime discipline tradition marriage order tough punishment /"
            "rights diversity tolerance liberties equality discrimination gay"
        ),
    ),
    "Senate": (
        "senate_press",
        "rating",
        split_poles(
            "freedom taxpayers spending liberty values faith business /"
            "workers poverty inequality uninsured environment wage unions"
        ),
    ),
}


class Task(NamedTuple):
    texts: list[str]
    truth: NDArray[np.float64]
    poles: Poles
    unlabeled: list[str]

    @property
    def is_binary(self) -> bool:
        return len(set(self.truth)) == 2

    def draw(self, n_coded: int, seed: int) -> tuple[NDArray, NDArray]:
        """Give the rows to code, and those to test on."""
        order = np.random.default_rng(seed).permutation(len(self.truth))
        return order[:n_coded], order[MOST_CODED:]

    def labels(self, rows: NDArray) -> NDArray[np.float64]:
        return np.where(np.isin(np.arange(len(self.truth)), rows), self.truth, np.nan)

    def agreement(self, scores: NDArray, rows: NDArray | slice = slice(None)) -> float:
        """Give the AUC, or for ratings (1 + Spearman's rho) / 2."""
        if self.is_binary:
            return float(roc_auc_score(self.truth[rows], scores[rows]))
        return float(1 + spearmanr(self.truth[rows], scores[rows]).statistic) / 2


@cache
def load_tasks() -> dict[str, Task]:
    """Give twelve tasks with two poles, and "incivility", which has one."""
    tasks = {}
    for name, texts, truth, poles in _sources():
        order = np.random.default_rng(0).permutation(len(truth))
        chosen, others = np.sort(order[:N_DOCUMENTS]), order[N_DOCUMENTS:]
        tasks[name] = Task(
            [texts[row] for row in chosen],
            np.array(truth, dtype=np.float64)[chosen],
            poles,
            [texts[row] for row in others] + texts[len(truth) :],
        )
    return tasks


def _sources() -> Iterator[tuple[str, list[str], list, Poles]]:
    for name, (corpus, field, poles) in _RATED.items():
        rows = [row for row in records(corpus) if field in row]
        texts = [row["text"] for row in rows]
        if name == "fomc":
            for minutes in records("fomc_minutes"):
                texts += re.split(r"(?<=\.)\s+", minutes["text"])
        yield name, texts, [row[field] for row in rows], poles
    yield from (s for s in scalings() if s.name not in ("imdb", "reviews", "sci"))
