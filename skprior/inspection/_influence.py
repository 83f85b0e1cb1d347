"""Which anchors a dimension depends on, and which do not belong."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._embedding.access import (
    embedding_input,
    find_template,
)
from skprior._embedding.consensus.scores import Views
from skprior._embedding.fitted import FittedWords
from skprior._embedding.train.fit import fit_words
from skprior._embedding.train.inputs import PreparedCorpus, WordSettings
from skprior._resampling.refit import Refitter
from skprior._runtime.validation import check_integer, warn
from skprior._text.quoting import name_words

# Nearer to zero than this, in standard deviations of all scores, a word is on no side.
_MARGIN = 0.4


def anchor_influence(
    estimator: Any,
    X: Any,
    *,
    dimension: str | None = None,
    words: Iterable[str] | None = None,
    max_refits: int | None = 50,
    n_jobs: int | None = None,
    verbose: int | str = "auto",
    random_state: Any = None,
) -> dict[str, NDArray[Any]]:
    """Refit without each anchor, and see where it lands and what moves.

    An anchor that is left out stays in the text as an ordinary word. A wildcard
    is left out with all its matches. Every fit has the same vocabulary and seed,
    so that the anchors are the only difference. Neutral anchors always stay.

    Antonyms keep the same company, so "good" is drawn to a pinned "bad". An anchor
    that lands on the other side of zero is therefore left out once more, together
    with the anchor of the other pole that draws it most. That fit gives its score.
    If it is still across zero but the two are in the right order, what they share
    has moved both, and its score is measured from the middle between them.

    Parameters
    ----------
    estimator : prior embedding
        The model, with anchors, or a pipeline, search or BootstrapEmbedding that
        holds it. It is cloned, so it need not be fitted. With times or categories,
        a word's score is the mean over its occurrences' slices.
    X : documents
        Whatever the estimator accepts. It is tokenised once.
    dimension : str, default=None
        May be left out if the model has only one.
    words : iterable of str, default=None
        The words on which to measure influence, such as those of your study. By
        default, all that are not anchors.
    max_refits : int or None, default=50
        With more anchors than this, they are left out in that many folds, and
        the anchors of a fold share one ``influence``. ``None`` sets no limit. A
        fold with an anchor on the other side takes a second refit.
    n_jobs : int, default=None
        How many refits joblib runs at once. The result does not depend on it.
    verbose : int or "auto", default="auto"
        ``"auto"`` shows the progress of long work in a terminal or notebook. 1 always
        shows it, and 0 never does.
    random_state : int, RandomState or Generator, default=None
        Seeds the folds, and the fits unless the estimator has a seed. ``None``
        uses the estimator's.

    Returns
    -------
    dict of ndarray
        One row for each word on a pole or with a grade, the most influential first:

        ``anchor``, ``word``, ``pole``, ``count``
            As in ``anchor_report_``.
        ``score``
            The word's score when it is not an anchor.
        ``wrong_side``
            Whether that score lies towards the other pole, by more than 0.4
            standard deviations of the ordinary words' scores.
        ``influence``
            How far the scores of `words` move without it: the root mean square of
            the change, in standard deviations of all ordinary words' scores.
        ``fold``
            The refit that left it out. The only anchor of a pole cannot be left
            out, nor the only one that ``pretrained`` knows: it gets fold -1, NaN
            and a warning.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.inspection import anchor_influence
    >>> texts = ["good fine warm lovely day", "bad poor cold dreary night"] * 50
    >>> poles = {"positive": ["good", "fine", "warm", "cold"],
    ...          "negative": ["bad", "poor", "dreary"]}
    >>> model = PriorBernoulliEmbedding(5, anchors={"mood": poles}, subsample=None)
    >>> table = anchor_influence(model, texts, random_state=0)
    >>> table["word"][table["wrong_side"]].tolist()
    ['cold']
    """
    check_integer("max_refits", max_refits, low=2, also=[None])
    refitter = Refitter(
        find_template(estimator),
        embedding_input(estimator, X),
        random_state,
        n_jobs,
        verbose,
    )
    model = refitter.fit_reference()
    index = model.dimension_index(dimension)
    name, report = model.dimension_names[index], model.anchor_report
    ordinary = ~model.is_anchor(name)
    watched = np.flatnonzero(ordinary) if words is None else model.find_rows(words)
    watched = watched[watched >= 0]
    if not len(watched) or ordinary.sum() < 2:
        raise ValueError(
            "No word is left to measure influence on. Give words that are in the "
            "vocabulary, and keep some of it out of the anchors."
        )
    sides = np.sign(report["score"]) * (report["used"] & (report["dimension"] == name))
    rows = np.array([model.vocabulary.get(w, -1) for w in report["word"].tolist()])
    # Pretrained vectors need an anchor of their own on each pole.
    outside = refitter.reference.prepared.pretrained
    can_hold = rows >= 0 if outside is None else np.isin(rows, outside.rows)
    folds = _assign_folds(report, sides, can_hold, max_refits, refitter.generator)

    refit = partial(_score_without, views=refitter.reference.views, dimension=index)
    reference = _mean_scores(model, index)
    spread = reference[ordinary].std()
    scores, influence = np.full((2, len(folds)), np.nan)
    members = [folds == fold for fold in range(folds.max() + 1)]
    refits = refitter.run(refit, members, len(members))
    for without, own in zip(refits, members, strict=True):
        scores[own] = without[rows[own]]
        influence[own] = np.sqrt(np.mean((without - reference)[watched] ** 2)) / spread

    vectors, pulls = _meaning_vectors(model, rows), np.log1p(report["count"])
    entries, is_across = np.arange(len(rows)), sides * scores < 0
    retrials = [
        (own, pairs)
        for own in members
        if (pairs := _pair_off(own, is_across, sides, can_hold, vectors, pulls))
    ]
    dropped = (own | np.isin(entries, list(pairs.values())) for own, pairs in retrials)
    refits = refitter.run(refit, dropped, len(retrials))
    for without, (_, pairs) in zip(refits, retrials, strict=True):
        for anchor, antonym in pairs.items():
            score, antonym_score = without[rows[[anchor, antonym]]]
            scores[anchor] = _judge(score, antonym_score, sides[anchor])

    table = {
        **{column: report[column] for column in ("anchor", "word", "pole", "count")},
        "score": scores,
        "wrong_side": sides * scores < -_MARGIN * spread,
        "influence": influence,
        "fold": folds,
    }
    order = np.argsort(-influence, kind="stable")
    order = order[sides[order] != 0]
    return {column: values[order] for column, values in table.items()}


def _score_without(
    settings: WordSettings,
    prepared: PreparedCorpus,
    dropped: NDArray[np.bool_],
    views: Views | None,
    dimension: int,
) -> NDArray[np.float64]:
    """Refit with the marked rows of the report as ordinary words."""
    report = prepared.report | {"used": prepared.report["used"] & ~dropped}
    fit = fit_words(settings, replace(prepared, report=report), views)
    return _mean_scores(fit.words, dimension)


def _mean_scores(model: FittedWords, dimension: int) -> NDArray[np.float64]:
    shares = model.slice_counts / model.counts
    return (model.named_scores()[dimension] * shares).sum(axis=0)


def _meaning_vectors(
    model: FittedWords, rows: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Give unit vectors without the named columns, which the prior has set."""
    vectors = model.vectors(None, slice(model.named_columns.start), rows)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _pair_off(
    dropped: NDArray[np.bool_],
    is_across: NDArray[np.bool_],
    sides: NDArray[np.float64],
    can_hold: NDArray[np.bool_],
    vectors: NDArray[np.float32],
    pulls: NDArray[np.float64],
) -> dict[int, int]:
    """Give the antonym of each dropped anchor that landed across zero.

    That is the anchor of the other pole that is most alike and frequent. At least
    half of what is left of each pole stays, with one that ``can_hold`` the dimension.
    """
    pairs: dict[int, int] = {}
    for anchor in np.flatnonzero(dropped & is_across).tolist():
        others = np.flatnonzero((sides == -sides[anchor]) & ~dropped)
        taken = np.intersect1d(others, list(pairs.values())).astype(np.int64)
        if len(taken) >= len(others) // 2:
            others = taken
        elif len(holders := np.setdiff1d(others[can_hold[others]], taken)) == 1:
            others = np.setdiff1d(others, holders)
        if len(others):
            likeness = vectors[others] @ vectors[anchor] * pulls[others]
            pairs[anchor] = int(others[likeness.argmax()])
    return pairs


def _judge(score: float, antonym_score: float, side: float) -> float:
    """Give an anchor's score, from a fit that lacks both it and its antonym."""
    from_middle = (score - antonym_score) / 2
    return from_middle if side * score < 0 < side * from_middle else score


def _assign_folds(
    report: dict[str, NDArray[Any]],
    sides: NDArray[np.float64],
    can_hold: NDArray[np.bool_],
    max_refits: int | None,
    generator: np.random.Generator,
) -> NDArray[np.int64]:
    """Deal the entries out pole by pole, so that every refit can hold both poles."""
    entries: list[str] = []
    alone: list[str] = []
    for side in (1, -1):
        own = np.unique(report["anchor"][sides == side])
        own = generator.permutation(own)
        holds = np.isin(own, report["anchor"][(sides == side) & can_hold])
        # Neighbours in the list go to different folds.
        (entries if holds.sum() > 1 else alone).extend(own[holds].tolist())
        entries.extend(own[~holds].tolist())
    if not entries:
        raise ValueError(
            "Each pole has one anchor, so none can be left out. Add more anchors."
        )
    if alone:
        which = "" if can_hold[sides != 0].all() else " that pretrained knows"
        warn(f"Not left out, being its pole's only anchor{which}: {name_words(alone)}.")
    fold_of = {
        entry: i % (max_refits or len(entries)) for i, entry in enumerate(entries)
    }
    folds = [fold_of.get(entry, -1) for entry in report["anchor"].tolist()]
    return np.where(sides != 0, folds, -1)
