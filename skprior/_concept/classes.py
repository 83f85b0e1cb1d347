"""The classes of a codebook and of labels, and those that only anchors speak for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skprior._concept.reading import Reading
from skprior._embedding.anchors.entries import are_poles
from skprior._embedding.anchors.report import Report, class_words
from skprior._stats.intervals import Table
from skprior._supervised.calibration import predict_densely
from skprior._supervised.design import Floats
from skprior._supervised.fit import AnchorPrior, count_targets
from skprior._supervised.predictor import LinearPredictor
from skprior._supervised.prior import sign_classes, spell_class
from skprior._supervised.self_training import (
    estimate_shares,
    find_biases,
    find_gain,
    self_train,
)
from skprior._supervised.sparse import Indices, Matrix
from skprior._text.labels import Target, as_column
from skprior._text.quoting import name_words, quote

# Logits from anchors alone are scaled down, since nothing calibrates them.
_CAUTION = 0.5


def find_class(classes: NDArray[Any], label: Any, name: str | None = None) -> int:
    """Give a class's place, or -1; given an argument's ``name``, refuse that."""
    # By text too, since a JSON codebook can name the class 1 only as "1".
    for place, each in enumerate(classes if np.ndim(label) == 0 else ()):
        if spell_class(each) & spell_class(label) or each == label:
            return place
    if name is None:
        return -1
    raise ValueError(
        f"{name} names {quote(label)}, but the classes are {_list(classes)}."
    )


def find_columns(classes: NDArray[Any], target: Target) -> Indices:
    """Give the place of each of the target's classes, or -1 for one that is unknown."""
    assert target.classes is not None
    given = target.classes
    places = np.array([find_class(classes, label) for label in given])
    if target.kind == "multilabel":
        in_order = np.arange(len(given))
        if in_order.tolist() in (given.tolist(), classes.tolist()):  # unnamed columns
            return in_order if places.min() < 0 else places
        is_wrong = places.min() < 0
    else:
        is_text = {isinstance(each[0], str) for each in (given, classes)}
        is_misspelt = set(map(_fold, given[places < 0])) & set(map(_fold, classes))
        is_wrong = bool(is_misspelt) or (
            places.max() < 0 and (len(is_text) > 1 or len(given) > 1)
        )
    if is_wrong:
        raise ValueError(
            f"y has {_list(given)}, and the fit had {_list(classes)}. Spell them alike."
        )
    return places


def find_anchors(report: Report, label: Any) -> list[str]:
    """List the words of the vocabulary that a class's own anchors gave."""
    words = class_words(report)
    return [word for name in spell_class(label) for word in words.get(name, ())]


def _list(classes: Iterable[Any]) -> str:
    return name_words(list(map(str, classes)), 20)


def _fold(label: Any) -> str:
    """Drop what spellings of a name differ by: capitals, separators and a plural."""
    name = re.sub(r"(?<=\w)[\s_-]+(?=\w)", "", str(label).casefold().strip())
    return name.removesuffix("s")


def _find_new(anchors: Mapping[Any, Any], target: Target) -> list[Any]:
    """List the classes that only the anchors name, unless they look like a mistake."""
    assert target.classes is not None
    labels, poles = target.classes, ["negative", "positive"]
    names = [
        name
        for name, words in anchors.items()
        if not (words is None or isinstance(words, Mapping)) and len(words)
    ]
    if len(anchors) == 1 and not names and set(labels.tolist()) <= set(poles):
        names = poles
    new = [name for name in names if find_class(labels, name) < 0]
    # One class of anchors and one of labels are a pair, and no mismatch.
    is_unmatched = len(new) == len(names) > 0 and len(labels) > (len(names) == 1)
    is_numbered = labels.tolist() == list(range(len(labels)))
    if is_unmatched and len(labels) > 1:
        is_signed = are_poles(anchors) and labels.dtype.kind in "biuf"
        is_yes_or_no = len(names) == 1 and len(labels) == 2
        is_nameless = is_numbered and not any(str(name).isdecimal() for name in names)
        if is_signed or (is_nameless and (is_yes_or_no or target.kind == "multilabel")):
            return []  # No name can match; see ``name_poles`` and ``match_classes``.
    unanchored = [c for c in labels if spell_class(c).isdisjoint(map(str, names))]
    is_misspelt = set(map(_fold, new)) & set(map(_fold, unanchored))
    if is_unmatched or is_misspelt:
        remedy = "Spell them alike."
        if is_unmatched and is_numbered and len(labels) > 1:
            remedy += (
                " cross_val_predict and ensembles number the sorted classes, so name "
                "them by those numbers in both."
            )
        elif not is_misspelt:
            remedy = "Spell them alike, or label some rows of the anchors' classes."
        raise ValueError(
            f"anchors names the classes {_list(names)}, and y has {_list(labels)}. "
            + remedy
        )
    return new


def join_classes(anchors: Any, target: Target) -> Target:
    """Add the classes that have anchors and no labels."""
    assert target.classes is not None
    labels, new = target.classes, _find_new(anchors or {}, target)
    if target.kind == "multilabel":
        if new:
            raise ValueError(
                f"anchors names {_list(new)}, for which y has no column: it has "
                f"{_list(labels)}. Add one, or leave those anchors out."
            )
        return target
    if len(both := [*labels, *new]) < 2:
        found = f"one class, {quote(both[0])}" if both else "none"
        raise ValueError(
            f"A classifier needs two classes, and anchors and y name {found}. Give a "
            "codebook such as {'sport': ['game'], 'business': ['market']}, or labels."
        )
    if not new:
        return target
    if labels.dtype.kind in "iuf" and len(labels):
        new = [int(n) if str(n).removeprefix("-").isdecimal() else n for n in new]
    joined = [*labels.tolist(), *new]
    if len({isinstance(each, str) for each in joined}) > 1:
        raise TypeError(
            f"The classes of anchors and y, {_list(map(repr, joined))}, "
            "must be all strings or all numbers."
        )
    classes, places = np.unique(as_column(joined), return_inverse=True)
    return replace(target, classes=classes, values=np.append(places, -1)[target.values])


def name_poles(seen: Reading, anchors: Any, classes: NDArray[Any]) -> Reading:
    """Let "positive" speak for the larger of two numbers, as in ``ConceptScorer``."""
    are_numbers = len(classes) == 2 and classes.dtype.kind in "biuf"
    if are_numbers and seen.ends and are_poles(anchors):
        low, high = map(spell_class, classes.tolist())
        return replace(seen, ends=[(high, low), *seen.ends[1:]])
    return seen


def check_evidence(seen: Reading, target: Target) -> None:
    """Refuse a class of which nothing is known."""
    assert target.classes is not None
    if target.kind == "multilabel":  # A 0 is a label too.
        unlabelled = target.classes[:0] if target.weights.any() else target.classes
    else:
        unlabelled = np.delete(target.classes, target.values[target.values >= 0])
    unknown = [c for c in unlabelled if not find_anchors(seen.concept.report, c)]
    if unknown and seen.vectorizer.encoding is None:
        raise ValueError(
            f"These classes have neither a label nor an anchor in the text: "
            f"{_list(unknown)}. Give each a label or commoner anchors, or use an "
            "encoder. A word must occur min_count times, which is at most 5 by default."
        )


def read_class_weight(class_weight: Any, target: Target) -> tuple[bool, Floats]:
    """Tell whether it is "balanced", and give what it adds to each target's logit."""
    assert target.classes is not None
    logs = np.zeros(len(target.classes))
    is_balanced = isinstance(class_weight, str) and class_weight == "balanced"
    if not (class_weight is None or is_balanced or isinstance(class_weight, Mapping)):
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from classes to weights; "
            f"got {quote(class_weight)}."
        )
    for label, weight in (
        class_weight.items() if class_weight and not is_balanced else ()
    ):
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise ValueError(
                f"class_weight gives {quote(label)} the weight {quote(weight)}. Give a "
                "finite number that is not negative."
            )
        place = find_class(target.classes, label, "class_weight")
        logs[place] = np.log(max(float(weight), 1e-300))
    return is_balanced, logs if count_targets(target) > 1 else np.diff(logs)


class Guess(NamedTuple):
    """What anchors and text say of the ``anchored`` ones among ``n_classes``."""

    n_classes: int
    anchored: Indices
    coef: dict[str, Matrix]
    scores: Matrix
    shares: Floats
    biases: Floats

    def prior(self) -> AnchorPrior:
        if self.n_classes == 2:
            coef = {name: np.diff(c) / np.float32(2) for name, c in self.coef.items()}
            return AnchorPrior(coef, np.ones((1, 1), dtype=np.float32))
        speaks = np.eye(self.n_classes, dtype=np.float32)[self.anchored]
        return AnchorPrior(self.coef, speaks)

    def predictor(self, seen: Reading, balanced: bool) -> LinearPredictor:
        """Give the logits of a fit without labels, where all classes are anchored."""
        coef, biases = self.coef, np.zeros(self.n_classes) if balanced else self.biases
        if self.n_classes == 2:
            coef, biases = {n: np.diff(c) for n, c in coef.items()}, np.diff(biases)
        gain, predictor = find_gain(self.scores), predict_densely(seen.features, coef)
        return predictor.rescale(_CAUTION * gain, _CAUTION * biases)


def guess_classes(seen: Reading, target: Target) -> Guess | None:
    """Self-train the classes that anchors speak for, if there are two or more."""
    assert target.classes is not None
    speaks = sign_classes(seen.ends, target.classes)
    n_classes, anchored = speaks.shape[1], np.flatnonzero(speaks.any(axis=0))
    if n_classes == 2 and len(anchored) == 1 and anchored[0] not in target.values:
        # A class that has only anchors needs a guess, so it is set against the other.
        speaks, anchored = speaks - speaks[:, ::-1], np.arange(2)
    if len(anchored) < 2:
        return None
    if (key := speaks.tobytes()) in seen.guesses:
        return seen.guesses[key]
    dense, speaks = seen.features.dense, speaks[:, anchored]
    coef = self_train(AnchorPrior(seen.anchor_coef, speaks), dense)
    scores = AnchorPrior(coef, speaks).scores(dense)
    counts = dense["anchors"] + seen.vectorizer.words.scalings["anchors"].centre
    uses = counts @ speaks * dense["topics"].any(axis=1, keepdims=True)
    shares = estimate_shares(uses * (uses > 1e-5))
    biases = find_biases(scores, shares)
    seen.guesses[key] = Guess(n_classes, anchored, coef, scores, shares, biases)
    return seen.guesses[key]


def add_pseudo_labels(target: Target, guess: Guess | None, n_rows: int) -> Target:
    """Pad the labels to ``n_rows``, and label some rows for each class that has none.

    They are spread over the surer half of the rows that the anchors give to the class,
    and as many as its share would have among the labels.
    """
    padding = (0, n_rows - len(target.weights))
    weights = np.pad(target.weights, padding)
    if target.kind == "multilabel":
        values = np.pad(target.values, (padding, (0, 0)))
        return replace(target, values=values, weights=weights)
    values = np.pad(target.values, padding, constant_values=-1)
    if guess is not None and (is_new := ~np.isin(guess.anchored, values)).any():
        logits = find_gain(guess.scores) * guess.scores + guess.biases
        best, is_free = logits.argmax(axis=1), values < 0
        usual, n_labels = np.median(weights[~is_free]), np.sum(~is_free)
        ratio = n_labels / max(guess.shares[~is_new].sum(), 1 / guess.n_classes)
        for column in np.flatnonzero(is_new):
            rows = np.flatnonzero(is_free & (best == column))
            rows = rows[np.argsort(-logits[rows, column])][: (len(rows) + 1) // 2]
            n = min(int(np.ceil(ratio * guess.shares[column])), len(rows))
            rows = rows[np.arange(n) * len(rows) // max(n, 1)]
            values[rows], weights[rows] = guess.anchored[column], usual
    return replace(target, values=values, weights=weights)


def tabulate_classes(target: Target, chances: Floats) -> Table:
    """Give ``validation_``."""
    assert target.classes is not None
    truth, found = target.values == 1, chances > 0.5
    if target.kind == "classes":
        places = np.arange(len(target.classes))
        truth = target.values[:, np.newaxis] == places
        found = chances.argmax(axis=1)[:, np.newaxis] == places
    rows = np.flatnonzero(target.weights)
    truth, found, weights = truth[rows], found[rows], target.weights[rows]
    right = weights @ (truth & found)
    with np.errstate(invalid="ignore"):
        precision, recall = right / (weights @ found), right / (weights @ truth)
    counts = truth.sum(axis=0, dtype=np.int64)
    return {
        "class": target.classes.copy(),
        "precision": precision,
        "recall": recall,
        "count": counts,
    }
