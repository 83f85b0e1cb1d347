"""Checks of whether a finding holds. Each returns a table: a dict of arrays."""

from ._contexts import contexts
from ._correlation import dimension_correlation
from ._drift import difference_test, drift_test
from ._influence import anchor_influence
from ._usage import usage_change, usage_words

__all__ = [
    "anchor_influence",
    "contexts",
    "difference_test",
    "dimension_correlation",
    "drift_test",
    "usage_change",
    "usage_words",
]
