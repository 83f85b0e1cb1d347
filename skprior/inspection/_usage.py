"""Which words keep different company at different times or in different categories."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.stats import false_discovery_control

from skprior._base.linalg import unit_rows
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.access import (
    bare_documents,
    embedding_input,
    fitted_words,
    read_bare,
)
from skprior._embedding.slices.uses import WINDOW
from skprior._runtime.training import draw_seed
from skprior._runtime.validation import check_integer, check_real, warn
from skprior._stats.intervals import Table
from skprior._text.entries import explain_misses, read_entry
from skprior._text.frames import plain_values
from skprior._text.labels import mark_labels, number_groups
from skprior._text.quoting import name_words, quote
from skprior._text.rules import TextRules
from skprior._text.tokens import Tokens
from skprior.inspection._cells import Cells, Integers, Values
from skprior.inspection._contexts import find_runs, search_runs
from skprior.inspection._passages import cut_passages
from skprior.inspection._profiles import ContextProfiles, TokenRuns

# A value with fewer uses says little of a word.
FEW_USES = 10
_MOST_USES_READ = 5000
_TOO_FEW = (
    "A word must occur in four or more documents or groups, and for two values of by "
    "in two or more on each side."
)


def usage_change(
    estimator: Any,
    X: Any,
    by: Any,
    *,
    words: str | Iterable[str] | None = None,
    groups: Any = None,
    min_count: int = FEW_USES,
    alpha: float = 0.05,
    random_state: Any = None,
) -> Table:
    """Find the words whose contexts differ between times or categories.

    Each use of a word is described by the vectors of the ten tokens on each side, so
    any fitted word model will do, and nothing is refitted. A shift that all words
    share, as of style or spelling, is set aside, and so is a change in how often a word
    is used. :func:`usage_words` says what a change consists of.

    Parameters
    ----------
    estimator : fitted word model
        Static, dynamic or categorical; bare, frozen, bootstrapped, or in a pipeline or
        search. Its ``n_jobs`` sets the number of threads.
    X : documents
        Those of ``fit``, or others. Times or categories inside `X` are not needed.
    by : array-like of shape (n_documents,) or str
        Each document's time or category, or the column of `X` that holds it. Numbers
        and dates, as strings too, and ordered categoricals are times: the test then
        looks for a drift or a step, and may miss a brief excursion. Anything else is a
        category, so pass numeric party codes as a ``pandas.Categorical``, or as names.
        There may be 2,048 categories.
    words : str or iterable of str, default=None
        The words to test, chosen beforehand; by default the vocabulary. One may be a
        phrase, a word that the vocabulary lacks, or a wildcard, whose matches count as
        one word. Those that cannot be tested get NaN, and one warning.
    groups : array-like of shape (n_documents,) or str, default=None
        The units that are independent, such as speakers; by default the documents. A
        group may span several values of `by`.
    min_count : int, default=10
        If `words` is None, leave out those with fewer uses outside the time or category
        that uses them most. For two values, that is the least count on each side.
    alpha : float, default=0.05
        The false discovery rate at which ``significant`` is set.
    random_state : int, RandomState or Generator, default=None
        Seeds how groups are dealt into the blocks that are compared, which moves the
        results a little. ``None`` deals alike in every call.

    Returns
    -------
    dict of ndarray
        One row a word, the largest change first:

        ``word``, ``count``
            The word and its uses in `X`.
        ``change``
            The squared distance between its mean uses, less what noise adds to it, over
            the sum of their squared lengths. It is 0 on average without a change, so it
            may be negative, and about 1 if the uses have nothing in common. With more
            than two values, the distance is its growth with time over the span of the
            word's uses, or a mean over pairs of categories, weighted by their uses. A
            small category's own sense thus shows in ``pvalue`` more than here.
        ``pvalue``
            The chance of so large a distance if `by` did not matter.
        ``qvalue``, ``significant``
            The Benjamini-Hochberg adjusted p-value, and whether it is at most `alpha`.
        ``step_from``, ``step_to``
            Only with more than two values. For times, the two between which the largest
            step lies; over 64 times are joined into bins, which widens that range. For
            categories, ``step_to`` stands most apart, and furthest from ``step_from``.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.inspection import usage_change
    >>> steady = ["cat chased the rat", "click the keyboard key"]
    >>> texts = [*steady, "cat chased a mouse"] * 30 + [*steady, "click a mouse"] * 30
    >>> years = [1950] * 90 + [2000] * 90
    >>> model = PriorBernoulliEmbedding(5, subsample=None, random_state=0).fit(texts)
    >>> table = usage_change(model, texts, years, words=["rat", "mouse"])
    >>> table["word"].tolist(), table["significant"].tolist()
    (['mouse', 'rat'], [True, False])
    """
    check_integer("min_count", min_count, low=0)
    check_real("alpha", alpha, high=1)
    seed = 0 if random_state is None else draw_seed(random_state)
    model, given = fitted_words(estimator), embedding_input(estimator, X)
    corpus = read_bare(
        estimator, bare_documents(estimator, mark_labels(given, by, groups))
    )
    values = Values.read(by, X, len(corpus))
    cells = Cells.deal(values, number_groups(groups, X, len(corpus)), seed)
    cells.check_testable(values.names)
    profiles = ContextProfiles(model, corpus, cells)
    if words is None:
        least = min_count / (1 - 1 / (len(cells.edges) - 1))
        rows = np.flatnonzero(profiles.counts >= max(least, 1))
        names, found = (
            model.words[rows],
            profiles.changes(profiles.targets(rows), min_count),
        )
    else:
        listed = [words] if isinstance(words, str) else list(plain_values(words))
        targets = _find_targets(listed, tokens_of(corpus), model.rules)
        names = np.array(list(targets), dtype=object)
        found = profiles.changes(list(targets.values()))

    is_tested = ~np.isnan(found.pvalue)
    if words is not None:
        _warn_of_untested(names[~is_tested], found.totals[~is_tested], model.rules)
    elif not is_tested.any():
        raise ValueError(
            f"No word has min_count={min_count} uses outside the value of by that uses "
            f"it most, in enough documents. {_TOO_FEW} Lower min_count, or add text."
        )
    qvalue = found.pvalue.copy()
    qvalue[is_tested] = false_discovery_control(qvalue[is_tested])
    table = {
        "word": names,
        "count": found.totals,
        "change": found.change,
        "pvalue": found.pvalue,
        "qvalue": qvalue,
        "significant": qvalue <= alpha,
    }
    if len(values.names) > 2:
        steps = cells.edges[found.first], cells.edges[found.last + 1] - 1
        for name, step in zip(("step_from", "step_to"), steps, strict=True):
            table[name] = _blank(values.names[step], ~is_tested)
    order = np.argsort(-found.change, kind="stable")  # NaN goes last.
    order = order if words is not None else order[: is_tested.sum()]
    return {name: column[order] for name, column in table.items()}


def usage_words(estimator: Any, X: Any, by: Any, word: str, n: int = 10) -> Table:
    """Say what sets a word's use apart at each time or in each category.

    The difference that :func:`usage_change` measures is a sum over the word's
    neighbours. This lists those that add most to it. It lists some even if nothing
    differs, so look at ``change``, and at the test.

    Parameters
    ----------
    estimator : fitted word model
        As for :func:`usage_change`.
    X : documents
        Those of ``fit``, or others.
    by : array-like of shape (n_documents,) or str
        Each document's time or category, or the column of `X` that holds it.
    word : str
        A word, a phrase or a wildcard. It need not be in the vocabulary.
    n : int, default=10
        The most words to list for each value.

    Returns
    -------
    dict of ndarray
        One row for each value of `by`, in order:

        ``by``, ``count``
            The value, and the word's uses there.
        ``change``
            As in :func:`usage_change`, from the row where it is exactly 0: the first
            time with ten uses, or else the value with most. NaN where the word is in
            fewer than two documents.
        ``words``
            Words near it here more than elsewhere, joined by commas, clearest first.
        ``passage``, ``document``
            A use that is typical of this value, and its row in `X`. Without a use they
            are empty and -1.

    Examples
    --------
    >>> from skprior import PriorBernoulliEmbedding
    >>> from skprior.inspection import usage_words
    >>> steady = ["cat chased the rat", "click the keyboard key"]
    >>> texts = [*steady, "Cat chased a mouse."] * 30 + [*steady, "Click a mouse!"] * 30
    >>> years = [1950] * 90 + [2000] * 90
    >>> model = PriorBernoulliEmbedding(5, subsample=None, random_state=0).fit(texts)
    >>> table = usage_words(model, texts, years, "mouse")
    >>> table["words"][1], table["passage"][1]
    ('click', 'Click a mouse!')
    """
    return describe_usage(estimator, X, by, word, n)[0]


def describe_usage(
    estimator: Any, X: Any, by: Any, word: str, n: int
) -> tuple[Table, int, bool]:
    """Give ``usage_words``, its reference row, and whether it has times."""
    check_integer("n", n, low=1)
    model = fitted_words(estimator)
    sources = bare_documents(estimator, mark_labels(embedding_input(estimator, X), by))
    sources = sources if isinstance(sources, Corpus) else list(sources)
    corpus = read_bare(estimator, sources)
    tokens, values = tokens_of(corpus), Values.read(by, X, len(corpus))
    [target] = _find_targets([word], tokens, model.rules).values()
    found = sorted(use[:3] for use in search_runs(tokens, dict.fromkeys(target, word)))
    if not found:
        causes = explain_misses([read_entry(word, model.rules)], model.rules)
        raise ValueError(" ".join([f"{quote(word)} is not in the documents.", *causes]))
    places = np.array(found, dtype=np.int64)
    n_values, codes = len(values.names), values.codes[places[:, 0]]
    counts = np.bincount(codes, minlength=n_values)
    if np.count_nonzero(counts) < 2:
        warn(f"{quote(word)} occurs at one value of by, so nothing sets its use apart.")

    cells = Cells.deal(values, np.arange(len(corpus)), 0, joins_times=False)
    profiles = ContextProfiles(model, corpus, cells)
    is_enough = values.is_time and counts.max() >= FEW_USES
    reference = int((counts >= FEW_USES if is_enough else counts).argmax())
    table = {
        "by": values.names,
        "count": counts,
        "change": profiles.change_from(profiles.collect([target]), reference),
        "words": np.full(n_values, "", dtype=object),
        "passage": np.full(n_values, "", dtype=object),
        "document": np.full(n_values, -1, dtype=np.int64),
    }
    order = np.argsort(codes, kind="stable")
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    read = order[ranks % -(-counts[codes[order]] // _MOST_USES_READ) == 0]
    places = places[read]
    for value, rows, use in _describe(profiles, places, codes[read], n):
        row, bounds = places[use, :1], places[[use], 1:]
        written = {} if isinstance(sources, Corpus) else {row[0]: sources[row[0]]}
        cut = cut_passages(tokens, written, model.rules, row, bounds, WINDOW, True)
        table["words"][value] = ", ".join(model.words[rows])
        table["passage"][value], table["document"][value] = cut.written[0], row[0]
    return table, reference, values.is_time


def _find_targets(
    words: Sequence[str], tokens: Tokens, rules: TextRules
) -> dict[str, TokenRuns]:
    """Give the runs of tokens that each word stands for."""
    targets = {
        word: tuple(runs) for word, runs in find_runs(tokens, words, rules).items()
    }
    if not targets:
        raise ValueError("words is empty. Name some, or leave it out to test all.")
    return targets


def _warn_of_untested(words: NDArray[Any], counts: Integers, rules: TextRules) -> None:
    notes = []
    if absent := words[counts == 0].tolist():
        notes.append(f"Not found in the documents: {name_words(absent)}.")
        notes += explain_misses([read_entry(word, rules) for word in absent], rules)
    if rare := words[counts > 0].tolist():
        notes.append(f"Absent or too rare on one side: {name_words(rare)}. {_TOO_FEW}")
    if notes:
        warn(" ".join([*notes, "Such words get NaN."]))


def _blank(column: NDArray[Any], is_blank: NDArray[np.bool_]) -> NDArray[Any]:
    if not is_blank.any():
        return column
    column = np.fromiter(column, dtype=object)
    column[is_blank] = None
    return column


def _describe(
    profiles: ContextProfiles, places: Integers, codes: Integers, n: int
) -> Iterable[tuple[int, Integers, int]]:
    """Yield each value, the rows of its telling neighbours, and its typical use."""
    near = _neighbours(profiles, places)
    vectors = unit_rows(near @ profiles.vectors)
    vectors -= (
        profiles.centre + profiles.shifts[profiles.cells.of_document[places[:, 0]]]
    )
    all_near, all_vectors = near.sum(axis=0), vectors.sum(axis=0)
    for value in np.unique(codes):
        uses = np.flatnonzero(codes == value)
        own, n_others = near[uses], max(len(codes) - len(uses), 1)
        weights, total = own.sum(axis=0), vectors[uses].sum(axis=0)
        gap = total / len(uses) - (all_vectors - total) / n_others
        excess = weights / len(uses) - (all_near - weights) / n_others
        rows = np.flatnonzero((excess > 1e-6) & (len(uses) < len(codes)))
        shares = excess[rows] * (profiles.vectors[rows] @ gap)
        rows = rows[np.argsort(-shares, kind="stable")[: min(n, (shares > 0).sum())]]
        # A use with little around it may lie in the right direction, but shows nothing.
        fit = vectors[uses] @ (total / len(uses) + gap) * np.sqrt(own.sum(axis=1))
        yield value, rows, uses[fit.argmax()]


def _neighbours(profiles: ContextProfiles, places: Integers) -> sparse.csr_array:
    """Give the weights, uses x vocabulary, that ``add_uses`` gives to neighbours."""
    tokens, steps = profiles.tokens, np.arange(WINDOW)
    documents, starts, stops = places.T[:, :, np.newaxis]
    near = np.hstack([starts - 1 - steps, stops + steps])
    is_inside = (near >= tokens.starts[documents]) & (near < tokens.stops[documents])
    ids = tokens.ids[np.where(is_inside, near, starts)]
    rows = np.where(ids == tokens.ids[starts], -1, profiles.rows[ids])
    uses, slots = np.nonzero(rows >= 0)
    weights = (1 + slots % WINDOW).astype(np.float32) ** -0.5
    shape = len(places), len(profiles.vectors)
    return sparse.csr_array((weights, (uses, rows[uses, slots])), shape=shape)
