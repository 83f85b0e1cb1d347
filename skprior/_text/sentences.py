"""Where sentences end, according to sentencex."""

from itertools import pairwise

import sentencex


def sentence_bounds(text: str) -> list[int]:
    """Give the offset at which each sentence starts, and then the text's length."""
    # The rules for English know every script's stops. A lone surrogate becomes a "?".
    found = sentencex.get_sentence_boundaries(
        "en", text.encode(errors="replace").decode()
    )
    # The break between two paragraphs comes as a sentence of its own.
    starts = [each["start_index"] for each in found if each["text"].strip()]
    return [0, *starts[1:], len(text)]


def split_sentences(text: str) -> list[str]:
    """List a text's sentences as written, without the space between them."""
    pieces = (text[start:end].strip() for start, end in pairwise(sentence_bounds(text)))
    return [piece for piece in pieces if piece]
