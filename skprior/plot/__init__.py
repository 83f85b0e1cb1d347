"""Figures of fitted models. They need matplotlib."""

from ._coefficient import CoefficientDisplay
from ._comparison import ComparisonDisplay
from ._contribution import ContributionDisplay
from ._dimension import DimensionDisplay
from ._pattern import PatternDisplay
from ._trajectory import TrajectoryDisplay
from ._usage import UsageDisplay
from ._validation import ValidationDisplay

__all__ = [
    "CoefficientDisplay",
    "ComparisonDisplay",
    "ContributionDisplay",
    "DimensionDisplay",
    "PatternDisplay",
    "TrajectoryDisplay",
    "UsageDisplay",
    "ValidationDisplay",
]
