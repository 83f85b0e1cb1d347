"""Figures of fitted models. They need matplotlib."""

from ._dimension import DimensionDisplay
from ._pattern import PatternDisplay
from ._trajectory import TrajectoryDisplay

__all__ = ["DimensionDisplay", "PatternDisplay", "TrajectoryDisplay"]
