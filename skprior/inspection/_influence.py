"""Which anchors a dimension depends on, and which do not belong."""

from collections.abc import Iterable
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._resampling.embeddings import (
    dimension_index,
    embedding_input,
    find_template,
    is_anchor,
)
from skprior._resampling.refit import Refitter, Variation
from skprior._runtime.validation import check_integer, warn
from skprior._text.quoting import name_words


def anchor_influence(
    estimator: Any,
    X: Any,
    *,
    dimension: str | None = None,
    words: Iterable[str] | None = None,
    max_refits: int | None = 50,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: Any = None,
) -> dict[str, NDArray[Any]]:
    """Refit without each anchor, and see where it lands and what moves.

    An anchor that is left out stays in the text as an ordinary word. A wildcard
    is left out with all its matches. Every fit has the same vocabulary and seed,
    so that the anchors are the only difference. Neutral anchors always stay.

    Parameters
    ----------
    estimator : PriorBernoulliEmbedding or DynamicPriorEmbedding
        The model, with anchors. It is cloned, so it need not be fitted. For a
        dynamic model, a word's score is the mean over its occurrences' slices.
    X : documents
        Whatever the estimator accepts. It is tokenised once.
    dimension : str, default=None
        May be left out if the model has only one.
    words : iterable of str, default=None
        The words on which to measure influence, such as those of your study. By
        default, all that are not anchors.
    max_refits : int or None, default=50
        With more anchors than this, they are left out in that many folds, and
        the anchors of a fold share one ``influence``. ``None`` sets no limit.
    n_jobs : int, default=None
        How many refits joblib runs at once. The result does not depend on it.
    verbose : int, default=0
        1 shows a progress bar.
    random_state : int, RandomState or Generator, default=None
        Seeds the folds, and the fits unless the estimator has a seed. ``None``
        uses the estimator's.

    Returns
    -------
    dict of ndarray
        One row for each word on a pole, the most influential first:

        ``anchor``, ``word``, ``pole``, ``count``
            As in ``anchor_report_``.
        ``score``
            The word's score when it is not an anchor.
        ``wrong_side``
            Whether that score has the sign of the other pole.
        ``influence``
            How far the scores of `words` move without it: the root mean square of
            the change, in standard deviations of all ordinary words' scores.
        ``fold``
            The refit that left it out. The only anchor of a pole cannot be left
            out: it gets fold -1, NaN and a warning.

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
    index = dimension_index(model, dimension)
    name, report = model.dimension_names_[index], model.anchor_report_
    ordinary = ~is_anchor(model, name)
    watched = np.flatnonzero(ordinary) if words is None else model._find_rows(words)
    watched = watched[watched >= 0]
    if not len(watched) or ordinary.sum() < 2:
        raise ValueError(
            "No word is left to measure influence on. Give words that are in the "
            "vocabulary, and keep some of it out of the anchors."
        )
    on_pole = report["used"] & (report["dimension"] == name)
    on_pole &= report["pole"] != "neutral"
    folds = _assign_folds(report, on_pole, max_refits, refitter.generator)

    weights = model._counts_by_slice / model.word_counts_
    reference = (model._named_scores()[index] * weights).sum(axis=0)
    spread = reference[ordinary].std()
    scores, influence = np.full((2, len(folds)), np.nan)
    n_folds = int(folds.max()) + 1
    variations = (Variation(dropped_anchors=folds == fold) for fold in range(n_folds))
    for fold, refit in enumerate(
        refitter.run(variations, n_folds, methodcaller("_named_scores"))
    ):
        without = (refit[index] * weights).sum(axis=0)
        members = folds == fold
        scores[members] = without[model._find_rows(report["word"][members])]
        influence[members] = (
            np.sqrt(np.mean((without - reference)[watched] ** 2)) / spread
        )

    table = {
        **{column: report[column] for column in ("anchor", "word", "pole", "count")},
        "score": scores,
        "wrong_side": np.where(report["pole"] == "positive", scores < 0, scores > 0),
        "influence": influence,
        "fold": folds,
    }
    order = np.argsort(-influence, kind="stable")
    return {column: values[order[on_pole[order]]] for column, values in table.items()}


def _assign_folds(
    report: dict[str, NDArray[Any]],
    on_pole: NDArray[np.bool_],
    max_refits: int | None,
    generator: np.random.Generator,
) -> NDArray[np.int64]:
    """Deal the entries out pole by pole, so that no fold takes a whole pole."""
    entries: list[str] = []
    alone: list[str] = []
    for pole in ("positive", "negative"):
        own = np.unique(report["anchor"][on_pole & (report["pole"] == pole)])
        (entries if len(own) > 1 else alone).extend(generator.permutation(own).tolist())
    if not entries:
        raise ValueError(
            "Each pole has one anchor, so none can be left out. Add more anchors."
        )
    if alone:
        warn(f"Not left out, being its pole's only anchor: {name_words(alone)}.")
    fold_of = {
        entry: i % (max_refits or len(entries)) for i, entry in enumerate(entries)
    }
    folds = [fold_of.get(entry, -1) for entry in report["anchor"].tolist()]
    return np.where(on_pole, folds, -1)
