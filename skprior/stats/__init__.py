"""Tables for a paper, from any score: ours, a dictionary's or a language model's."""

from ._regress import regress
from ._validate import validate

__all__ = ["regress", "validate"]
