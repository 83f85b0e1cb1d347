"""Figures of fitted models. They need matplotlib."""

from ._comparison import ComparisonDisplay
from ._contribution import ContributionDisplay
from ._dimension import DimensionDisplay
from ._pattern import PatternDisplay
from ._trajectory import TrajectoryDisplay

__all__ = [
    "ComparisonDisplay",
    "ContributionDisplay",
    "DimensionDisplay",
    "PatternDisplay",
    "TrajectoryDisplay",
]
