"""The fitted patterns of a miner: how they are stored, read and checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skprior._base.text import TextEstimator
from skprior._runtime.parallel import run_tasks
from skprior._runtime.records import are_strings, require
from skprior._runtime.validation import check_stored_array

from ._kernels import TESTS, score_nodes
from .index import MAX_DOCUMENTS, invert_rows
from .matrix import name_columns
from .mining import Mined, split_nodes
from .parameters import SearchPlan
from .significance import compute_pvalues
from .table import Pattern, PatternSequence, PatternTable, spell_nodes
from .trie import Trie


class PatternStore(TextEstimator):
    """Keeps patterns as nodes of a trie, and derives the fitted attributes.

    `schema.py` says what each stored attribute holds.
    """

    _columns: list[str] | None

    def _store(
        self, mined: Mined, words: list[str], n_documents: int, plan: SearchPlan
    ) -> None:
        trie, nodes = mined
        self._test = (n_documents, plan.theta0, plan.test)
        self._theta = self._statistic = None
        if plan.method == "apriori" and len(sets := nodes[nodes >= trie.n_words]):
            # Theta is computed later, from the supports of a pattern's subsets. Each
            # of those is at least as frequent as the last, and rarest, set.
            kept = trie.supports >= trie.supports[sets[-1]]
            kept[nodes] = True
        else:
            self._theta, self._statistic = self._compute_scores(trie, nodes)
            kept = trie.mark_paths(nodes)
        self._words = [words[rank] for rank in np.flatnonzero(kept[: len(words)])]
        trie, self._nodes = trie.prune(kept, nodes)
        self._trie_words, self._trie_supports, self._trie_first_child = trie
        self._rebuild()

    def _rebuild(self) -> None:
        super()._rebuild()
        self._patterns = PatternTable.build(self._get_trie(), self._nodes, self._words)
        self.support_ = self._trie_supports[self._nodes].astype(np.int64)
        self._computed: dict[str, np.ndarray] = {}

    def _compute_scores(
        self, trie: Trie, nodes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return theta and the test statistic of each node."""
        # The kernel wants rising nodes: sets that differ only in their last word then
        # follow each other, and share most of their contingency table.
        ordered = np.sort(nodes)
        positions = invert_rows(ordered, len(trie.words))[nodes]
        highest = trie.find_paths(ordered[-1:]).shape[1]
        found = run_tasks(
            lambda part: score_nodes(trie, part, *self._test),
            split_nodes(ordered, highest),
            self.n_jobs,
        )
        theta, statistic = map(np.concatenate, zip(*found, strict=True))
        # A single word has log odds, but no dependence to test.
        supports = trie.supports[ordered[ordered < trie.n_words]]
        absences = self._test[0] - supports
        theta[: len(supports)] = np.log((supports + 0.5) / (absences + 0.5))
        statistic[: len(supports)] = 0
        return theta[positions], statistic[positions]

    def _get_trie(self) -> Trie:
        return Trie(self._trie_words, self._trie_supports, self._trie_first_child)

    def _get_patterns(self) -> PatternTable:
        check_is_fitted(self)
        return self._patterns

    def _get_scores(self, name: str) -> np.ndarray:
        """Return one of the three scores. Those not stored are computed once."""
        patterns = self._get_patterns()
        if not self._computed:
            theta, statistic = self._theta, self._statistic
            if theta is None or statistic is None:
                theta, statistic = self._compute_scores(patterns.trie, patterns.nodes)
            pvalues = compute_pvalues(statistic)
            self._computed = {"theta": theta, "statistic": statistic, "p": pvalues}
        return self._computed[name]

    @property
    def patterns_(self) -> Sequence[Pattern]:
        """The patterns as tuples of words, strongest first."""
        return PatternSequence(self._get_patterns())

    @property
    def theta_(self) -> np.ndarray:
        """The highest-order interaction of each pattern."""
        return self._get_scores("theta")

    @property
    def statistic_(self) -> np.ndarray:
        """The test statistic of each pattern."""
        return self._get_scores("statistic")

    @property
    def pvalues_(self) -> np.ndarray:
        """The uncorrected p-value of each pattern."""
        return self._get_scores("p")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name each column of ``transform`` by its words, joined by spaces.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The words of a document-term matrix that was fitted without a
            ``vocabulary``, as a pipeline passes them. Otherwise ignored.

        Returns
        -------
        ndarray of str, of shape (n_patterns,)
            A word that itself holds a space stands in quotes.
        """
        trie, words = self._get_patterns().trie, self._words
        unnamed = self._columns is None and hasattr(self, "n_features_in_")
        if unnamed and input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to the number of "
                    f"features ({self.n_features_in_}); got {len(input_features)}."
                )
            columns = name_columns(range(self.n_features_in_))
            names = dict(zip(columns, map(str, input_features), strict=True))
            words = [names[word] for word in words]
        shown = {word: f'"{word}"' if " " in word else word for word in words}
        patterns = spell_nodes(trie, self._nodes, words)
        joined = (" ".join([shown[word] for word in pattern]) for pattern in patterns)
        return np.fromiter(joined, dtype=object, count=len(self._nodes))

    def _check_state(self) -> None:
        super()._check_state()
        trie, words = self._get_trie(), self._words
        trie.check(self._nodes)
        require(are_strings(words) and len(set(words)) == len(words) == trie.n_words)
        require(self._columns is None or are_strings(self._columns))
        require([type(value) for value in self._test] == [int, float, str])
        require(0 < self._test[0] <= MAX_DOCUMENTS and self._test[2] in TESTS)
        if self._theta is not None or self._statistic is not None:
            shape = self._nodes.shape
            check_stored_array("theta_", self._theta, np.float64, shape)
            check_stored_array("statistic_", self._statistic, np.float64, shape)
