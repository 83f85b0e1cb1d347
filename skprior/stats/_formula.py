"""From a formula and data to an outcome and a design matrix.

formulaic parses the algebra of terms and codes the categories. ``_expressions``
evaluates the factors, such as ``log(x)``.
"""

import math
import re
from typing import Any

import numpy as np

from skprior._stats.least_squares import Floats, check_size
from skprior._text.frames import Frame
from skprior._text.quoting import quote

try:
    import formulaic
    import pandas as pd
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser
    from formulaic.parser.algos import tokenize
    from formulaic.parser.types import ASTNode, Factor, Term

    from ._expressions import Evaluator, as_floats, is_categorical
except ImportError as error:
    raise ImportError(
        "regress needs formulaic to read its formula: pip install 'skprior[stats]'."
    ) from error

_QUOTED = re.compile(r"""`[^`]+`|"[^"]*"|'[^']*'""")


class Formula:
    """A formula and its data."""

    def __init__(self, formula: str, data: Frame, n_rows: int) -> None:
        if not isinstance(formula, str):
            raise TypeError(
                f"formula must be a string like 'score ~ paper'; got {quote(formula)}."
            )
        self._n_rows, self._evaluator = n_rows, Evaluator(data, n_rows)
        # formulaic counts the brackets inside quotes, and Python's ^ is no power.
        plain = _QUOTED.sub(lambda found: self._evaluator.alias(found[0]), formula)
        self._left, _, right = map(str.strip, plain.replace("^", "**").partition("~"))
        if not self._left or not right:
            raise ValueError(
                f"formula must have the form 'score ~ a + b'; got {quote(formula)}."
            )
        try:
            self.outcome_columns = self._evaluator.list_columns(self._left)
            self._terms = self._parse(right)
        except (FormulaicError, SyntaxError) as error:
            raise self._evaluator.refuse(formula, str(error).splitlines()[0]) from None

    def outcome(self, scores: Floats | None = None) -> Floats:
        """Evaluate the left side, or do so with ``scores`` in place of its column."""
        evaluator = self._evaluator
        if scores is not None:
            if len(self.outcome_columns) != 1:
                raise ValueError(
                    "replicates stand for the column left of ~, but that side uses "
                    "several. Compute the outcome, and its replicates, first."
                )
            evaluator = evaluator.replace(self.outcome_columns[0], scores)
        name = f"{quote(evaluator.restore(self._left))}, left of ~,"
        return as_floats(name, evaluator.evaluate(self._left)).to_numpy()

    @property
    def covariates(self) -> dict[Any, Any]:
        """The columns that ``design`` has read, besides those of the outcome."""
        columns = self._evaluator.columns.items()
        return {
            name: each for name, each in columns if name not in self.outcome_columns
        }

    def design(self) -> tuple[list[str], Floats, dict[str, Any]]:
        """Give the terms' names, their columns, and the values of each factor."""
        codes = dict.fromkeys(code for term in self._terms for code in term)
        factors = {c: self._evaluator.evaluate(c) for c in codes if c != "1"}
        self._check_levels(factors)
        lookups = [
            Term(
                Factor(c, eval_method="lookup" if c in factors else "literal")
                for c in term
            )
            for term in self._terms
        ]
        matrix = formulaic.Formula(lookups).get_model_matrix(
            pd.DataFrame(index=range(self._n_rows)),
            context={code: _as_codable(code, each) for code, each in factors.items()},
        )
        names, restore = list(matrix.columns), self._evaluator.restore
        for code, values in factors.items():
            if getattr(values, "dtype", None) == "bool":
                names = [name.replace(f"{code}[T.True]", code) for name in names]
        if not names:
            raise ValueError("The formula has no term. For a mean, write 'score ~ 1'.")
        named = {restore(code): values for code, values in factors.items()}
        return list(map(restore, names)), matrix.to_numpy(dtype=np.float64), named

    def _parse(self, right: str) -> list[list[str]]:
        """Give each term as the code of its factors."""
        if any(token.token == "|" for token in tokenize(right)):
            raise ValueError(
                "formula must have the form 'score ~ a + b'. Write fixed effects as "
                "C(speaker), and pass clusters as groups."
            )
        tree: Any = DefaultFormulaParser().get_ast(right)
        self._check_algebra(tree)
        terms = tree.to_terms()
        if any(str(term) == self._left for term in terms):
            raise self._evaluator.refuse(self._left, "It is on both sides of ~.")
        return [[factor.expr for factor in term.factors] for term in terms]

    def _check_algebra(self, node: Any) -> None:
        """Refuse what R reads otherwise, and arithmetic that would vanish."""
        cause = None
        if not isinstance(node, ASTNode):
            if node.kind.value == "value" and node.token != "1":
                cause = f"{node.token} is no term"
        elif (symbol := node.operator.symbol) in ("in", "~", "."):
            raise ValueError(
                "The formula has two ~, a dot or an %in%. Name each term, and "
                "write x %in% g as x:g."
            )
        else:
            for side in node.args[:1] if symbol == "**" else node.args:
                self._check_algebra(side)
            if symbol != "+":
                sides = [set(side.to_terms()) for side in node.args]
                cause = _find_vanishing(symbol, sides[0], sides[-1], len(sides))
        if cause:
            raise ValueError(
                f"In the formula, {self._evaluator.restore(cause)}. Put arithmetic "
                "inside I(), as in I(x^2) or I(x - z)."
            )

    def _check_levels(self, factors: dict[str, Any]) -> None:
        """Refuse a category like a text or an id before it becomes a column a value."""
        levels = {n: v.nunique() for n, v in factors.items() if is_categorical(v)}
        remedy = "Use fewer terms."
        for code, n_levels in sorted(levels.items(), key=lambda item: item[1]):
            name = self._evaluator.restore(code)
            if n_levels == 1:
                raise ValueError(
                    f"{quote(name)} has the same value in every row, so there is "
                    "nothing to compare. Take it out of the formula."
                )
            remedy = (
                f"{quote(name)} is read as {n_levels:,} categories. If it holds "
                "numbers or dates as text, convert it; if not, merge its values."
            )
            if n_levels == self._n_rows:
                raise ValueError(f"Each row would get a term of its own. {remedy}")
        n_terms = sum(math.prod(levels.get(f, 1) for f in term) for term in self._terms)
        check_size(self._n_rows, n_terms, remedy)


def _find_vanishing(symbol: str, first: Any, last: Any, arity: int) -> str | None:
    """Say how an operator on these sets of terms would lose one of them."""
    if symbol == "**":
        return "a power of one term is that term" if len(first - {"1"}) < 2 else None
    if symbol == "-":
        absent = last - {"1"} - (first if arity == 2 else set())
        return f"'- {absent.pop()}' removes a term that is absent" if absent else None
    left, right = ({f.expr for t in side for f in t.factors} for side in (first, last))
    same = (left & right) | ((left | right) & {"1"})
    return f"{same.pop()} has no effect in a product of terms" if same else None


def _as_codable(name: str, values: Any) -> Any:
    """A boolean is a category, as in R; whole numbers and dates become floats."""
    if type(values) is not pd.Series:  # formulaic's own: contrasts or a basis
        return values
    return (
        values.astype("category") if is_categorical(values) else as_floats(name, values)
    )
