"""Measure how well a named dimension places words whose side or rating is known."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior._base.linalg import unit_rows
from skprior._base.unwrap import find_model
from skprior._base.words import WordModel, words_of
from skprior._embedding.access import fitted_words
from skprior._text.frames import plain_values
from skprior.anchors._build import read_ratings

__all__ = [
    "dimension_accuracy",
    "make_dimension_scorer",
    "make_rating_scorer",
    "projection_scores",
    "rating_correlation",
]


def dimension_accuracy(
    estimator: Any,
    positive: Iterable[str],
    negative: Iterable[str],
    dimension: str | None = None,
) -> float:
    """Give the share of words on their own side of 0, averaged over the two poles.

    The dimension's anchors are left out, since the prior has put those in place. So
    are words outside the vocabulary, with a warning.

    Parameters
    ----------
    estimator : fitted embedding, or a Pipeline or search that holds one
        The model to judge.
    positive, negative : iterable of str
        Words that belong on each side.
    dimension : str, default=None
        May be left out if the model has only one.

    Returns
    -------
    float
        From 0 to 1; chance is 0.5 whatever the lengths of the lists.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.metrics import dimension_accuracy
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, random_state=0
    ... ).fit(texts)
    >>> dimension_accuracy(model, ["warm", "lovely"], ["cold", "dreary"])
    1.0
    """
    positive, negative = _words(positive, "positive"), _words(negative, "negative")
    embedding = fitted_words(estimator)
    scores = embedding.word_scores(positive + negative, dimension)
    anchors = embedding.anchor_rows(embedding.find_dimension(dimension)[0])
    is_anchor = np.isin(list(map(embedding.find_row, positive + negative)), anchors)
    scores = np.where(is_anchor, np.nan, scores)
    sides = {"positive": scores[: len(positive)], "negative": -scores[len(positive) :]}
    shares = []
    for pole, side in sides.items():
        known = side[~np.isnan(side)]
        if len(known) == 0:
            raise ValueError(f"None of the {pole} words is known and no anchor.")
        shares.append(np.mean(known > 0))
    return float(np.mean(shares))


def make_dimension_scorer(
    positive: Iterable[str], negative: Iterable[str], dimension: str | None = None
) -> Callable[..., float]:
    """Make a ``scoring`` argument that tunes by :func:`dimension_accuracy`.

    The scorer ignores the held-out documents. Report the chosen model's accuracy
    on other words than these.

    Parameters
    ----------
    positive, negative : iterable of str
        Words that belong on each side.
    dimension : str, default=None
        May be left out if the model has only one.

    Returns
    -------
    callable
        ``scorer(estimator, X, y=None)``.
    """
    poles = _words(positive, "positive"), _words(negative, "negative")
    make = partial(make_dimension_scorer, *poles, dimension)
    return _Scorer(make, dimension_accuracy)


def rating_correlation(
    estimator: Any, ratings: Any, dimension: str | None = None, *, min_count: int = 0
) -> float:
    """Give Pearson's r between words' scores and people's ratings of them.

    The dimension's anchors are left out, since the prior has put those in place. So
    are words outside the vocabulary, and words rated NaN.

    Parameters
    ----------
    estimator : fitted embedding, or a Pipeline or search that holds one
        The model to judge.
    ratings : mapping, Series, iterable of (str, float) or two-column DataFrame
        A rating for each word, on any scale that rises towards the positive pole.
    dimension : str, default=None
        May be left out if the model has only one.
    min_count : int, default=0
        Leave out words that occur less often in the training text.

    Returns
    -------
    float
        From -1 to 1.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.metrics import rating_correlation
    >>> texts = ["a good warm lovely day", "a bad cold dreary day"] * 50
    >>> anchors = {"mood": {"positive": ["good"], "negative": ["bad"]}}
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=anchors, subsample=None, random_state=0
    ... ).fit(texts)
    >>> ratings = {"lovely": 8.0, "warm": 7.5, "day": 5.5, "cold": 4.0, "dreary": 2.5}
    >>> rating_correlation(model, ratings) > 0.9
    True
    """
    embedding = fitted_words(estimator)
    name, column = embedding.find_dimension(dimension)
    is_judged = embedding.trusted_words(min_count)
    is_judged[embedding.anchor_rows(name)] = False
    rows, given = [], []
    for word, rating in read_ratings(ratings, "ratings"):
        row = embedding.find_row(word)
        if row >= 0 and is_judged[row] and not math.isnan(rating):
            rows.append(row)
            given.append(rating)
    if len(set(rows)) < 3 or len(set(given)) < 2:
        raise ValueError(
            "A correlation needs three or more rated words, not all rated alike, that "
            f"are in the vocabulary and are no anchors; ratings has {len(set(rows))}."
        )
    scores = embedding.vectors(None, column, np.array(rows))
    return float(np.corrcoef(scores, given)[0, 1]) if np.ptp(scores) else 0.0


def make_rating_scorer(
    ratings: Any, dimension: str | None = None, *, min_count: int = 0
) -> Callable[..., float]:
    """Make a ``scoring`` argument that tunes by :func:`rating_correlation`.

    The scorer ignores the held-out documents. Report the chosen model's correlation
    on other words than these.

    Parameters
    ----------
    ratings : mapping, Series, iterable of (str, float) or two-column DataFrame
        A rating for each word.
    dimension : str, default=None
        May be left out if the model has only one.
    min_count : int, default=0
        Leave out words that occur less often in the training text.

    Returns
    -------
    callable
        ``scorer(estimator, X, y=None)``.
    """
    ratings = read_ratings(ratings, "ratings")
    make = partial(make_rating_scorer, ratings, dimension, min_count=min_count)
    return _Scorer(make, rating_correlation)


def projection_scores(
    estimator: Any,
    words: Iterable[str],
    *,
    positive: Iterable[str],
    negative: Iterable[str],
) -> NDArray[np.float32]:
    """Score words by antonym projection, which needs no prior.

    The axis is the mean unit vector of the positive words minus that of the
    negative ones. For lists of antonym pairs, that is the mean of their
    differences.

    Parameters
    ----------
    estimator : fitted embedding, or a Pipeline or search that holds one
        Any of skprior's embeddings. A dynamic one is averaged over its slices.
    words : iterable of str
        The words to score. Unknown ones get NaN, and one warning.
    positive, negative : iterable of str
        The words that define each end of the axis.

    Returns
    -------
    ndarray of shape (n_words,)
        The cosine of each word with the axis.
    """
    embedding = words_of(find_model(estimator, WordModel))
    words = [words] if isinstance(words, str) else _words(words, "words")
    positive, negative = _words(positive, "positive"), _words(negative, "negative")
    rows = embedding.find_rows(words + positive + negative)
    vectors = unit_rows(embedding.vectors()[rows])
    vectors[rows < 0] = np.nan
    scored, *poles = np.split(vectors, [len(words), len(words) + len(positive)])
    for name, pole in zip(("positive", "negative"), poles, strict=True):
        if np.isnan(pole).all():
            raise ValueError(f"None of the {name} words is in the vocabulary.")
    axis = np.nanmean(poles[0], axis=0) - np.nanmean(poles[1], axis=0)
    return scored @ unit_rows(axis[np.newaxis])[0]


class _Scorer:
    """Stands for a call of ``make``, by which public name it is pickled."""

    def __init__(self, make: partial[Any], metric: Callable[..., float]) -> None:
        self._make, self._metric = make, metric

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        return self._metric(estimator, *self._make.args, **self._make.keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._make, ()

    def __repr__(self) -> str:
        return f"{self._make.func.__name__}(dimension={self._make.args[-1]!r})"


def _words(words: Iterable[str], name: str) -> list[str]:
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise TypeError(f"{name} must be a list of words; got {words!r}.")
    return list(plain_values(words))
