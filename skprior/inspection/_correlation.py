"""How far named dimensions measure the same thing."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from skprior._embedding.access import fitted_words
from skprior._runtime.validation import check_option


def dimension_correlation(
    estimator: Any,
    words: Iterable[str] | None = None,
    *,
    method: str = "pearson",
    time: Any = None,
    category: Any = None,
) -> dict[str, NDArray[Any]]:
    """Correlate the word scores of each pair of named dimensions.

    Nothing forces named dimensions to be independent. If two correlate strongly,
    a finding on one may be a finding on the other.

    Parameters
    ----------
    estimator : fitted embedding
        A model with two or more named dimensions, or a pipeline, search or
        BootstrapEmbedding that holds one.
    words : iterable of str, default=None
        The words to correlate over; by default the vocabulary. The anchors of the
        two dimensions are always left out, since the prior sets their scores.
    method : {"pearson", "spearman"}, default="pearson"
        Correlate the scores, or their ranks.
    time : number, date or category, default=None
        For a dynamic model, the slice; ``None`` is the mean over slices.
    category : str or number, default=None
        For a categorical model; ``None`` is the shared vectors.

    Returns
    -------
    dict of ndarray
        One row a pair of dimensions: ``first``, ``second``, ``correlation`` and
        ``n_words``.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.anchors import from_pairs
    >>> from skprior.inspection import dimension_correlation
    >>> texts = ["good warm lovely sunny", "bad cold dreary wet"] * 50
    >>> mood = from_pairs([("good", "bad")], "mood")
    >>> heat = from_pairs([("warm", "cold")], "heat")
    >>> model = PriorBernoulliEmbedding(
    ...     5, anchors=mood | heat, subsample=None, random_state=0
    ... ).fit(texts)
    >>> bool(dimension_correlation(model)["correlation"][0] > 0.9)
    True
    """
    check_option("method", method, ("pearson", "spearman"))
    model = fitted_words(estimator)
    index = model.find_slice(time, category)
    names = model.dimension_names
    if len(names) < 2:
        raise ValueError(
            f"A correlation needs two named dimensions, and this model has {names}. "
            "Fit one model with the anchors of both."
        )
    scores = model.vectors(index, slice(-len(names), None)).astype(np.float64)
    wanted = np.ones(len(scores), dtype=bool)
    if words is not None:
        wanted = np.isin(np.arange(len(scores)), model.find_rows(words))

    rows = []
    for i, j in itertools.combinations(range(len(names)), 2):
        pair = scores[wanted & ~model.is_anchor(names[i], names[j])][:, [i, j]].T
        if pair.shape[1] < 3:
            raise ValueError(
                f"Only {pair.shape[1]} words are left besides the anchors of "
                f"{names[i]!r} and {names[j]!r}; a correlation needs three. Give more."
            )
        if method == "spearman":
            pair = rankdata(pair, axis=1)
        rows.append((names[i], names[j], np.corrcoef(*pair)[0, 1], pair.shape[1]))
    columns = ("first", "second", "correlation", "n_words")
    return {name: np.array([row[i] for row in rows]) for i, name in enumerate(columns)}
