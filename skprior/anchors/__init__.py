"""Build the ``anchors`` mapping from dictionaries, in files or in memory."""

from ._build import from_pairs, from_scores
from ._documents import from_documents
from ._read import read_anchors

__all__ = ["from_documents", "from_pairs", "from_scores", "read_anchors"]
