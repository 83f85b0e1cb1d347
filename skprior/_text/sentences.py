"""Where sentences end, judged by punctuation alone."""

import re
from itertools import pairwise

# Full stops of Latin, Arabic and Indic scripts need a space after them, unlike CJK's.
_END = re.compile(r"""[.!?…؟۔।]["'”’»)\]]*\s+|[。！？]+[」』”）]*\s*|\n[^\S\n]*\n\s*""")
# An initial, letters with stops between them, or a title or the like before a name.
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[A-HJ-ZÀ-Þ]|(?:[^\W\d_]\.)+[^\W\d_]"
    r"|(?i:mrs?|ms|mme|dr|prof|st|sr|sra|dhr|hon|rev|gov|sen|rep|gen|lt|col|vs?|nr|bzw))$"
)
_LONGEST_ABBREVIATION = 12


def sentence_bounds(text: str) -> list[int]:
    """Give the offset at which each sentence starts, and then the text's length."""
    bounds, has_capitals = [0], not text.islower()
    for end in _END.finditer(text):
        start, stop = end.span()
        if end[0].count("\n") < 2 and (
            (has_capitals and text[stop : stop + 1].islower())
            or (
                text[start] == "."
                and _ABBREVIATION.search(text, start - _LONGEST_ABBREVIATION, start)
            )
        ):
            continue
        if stop < len(text):
            bounds.append(stop)
    return [*bounds, len(text)]


def split_sentences(text: str) -> list[str]:
    """List a text's sentences as written, without the space between them."""
    pieces = (text[start:end].strip() for start, end in pairwise(sentence_bounds(text)))
    return [piece for piece in pieces if piece]
