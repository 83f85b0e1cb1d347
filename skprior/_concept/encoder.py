"""One vector for each text, from a sentence encoder in any form."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skprior._base.linalg import Space, unit_rows
from skprior._runtime.parallel import progress_bar
from skprior._text.quoting import quote
from skprior._text.sentences import sentence_bounds

# What a model file holds in place of an encoder that has no name.
NOT_SAVED = "<an encoder, which was not saved>"

_BATCH = 256
# Attention costs the square of a passage's length, whatever an encoder would take.
_MOST_TOKENS = 512
# For an encoder that does not tell its limit: about 250 tokens, in any script.
_MOST_BYTES = 1000
# A text with more characters than this for each token allowed is cut uncounted.
_LONGEST_TOKEN = 16
# Unit vectors further apart than this do not differ by rounding or quantising alone.
_OTHER_ENCODER = 0.3
_SPACE = re.compile(r"\s+")


def check_encoder(encoder: object) -> None:
    is_name = isinstance(encoder, str | os.PathLike)
    if not (
        encoder is None or is_name or hasattr(encoder, "encode") or callable(encoder)
    ):
        raise TypeError(
            "encoder must be the name or folder of a sentence-transformers model, an "
            "object with an encode method, or a function from a list of texts to an "
            f"array; got a {type(encoder).__name__}."
        )


def storable_encoder(encoder: object, model: object) -> str | None:
    if isinstance(encoder, str | os.PathLike):
        return os.fspath(encoder)
    return None if encoder is None else NOT_SAVED


class Encoder:
    """Loads ``source`` when it is first needed, and keeps the vectors of a fit."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self._kept: dict[str, NDArray[np.float32]] = {}

    def is_from(self, source: object) -> bool:
        # Each access to a bound method gives a new object, but an equal one.
        return source is self.source or (source == self.source) is True

    def load(self) -> None:
        _ = self._model

    def check_same(self, texts: list[str], vectors: Space) -> None:
        """Refuse to stand in for the encoder that gave the texts these vectors."""
        found = self.encode(texts, vectors.shape[1], keep=True)
        if (gaps := np.linalg.norm(found - vectors, axis=1)).max() > _OTHER_ENCODER:
            raise ValueError(
                f"encoder is not the fit's: it gives {quote(texts[gaps.argmax()])} "
                "another vector. Use the encoder of the fit, or fit again."
            )

    def encode(
        self,
        texts: Sequence[str],
        width: int = 0,
        verbose: int | str = 0,
        *,
        keep: bool = False,
    ) -> Space:
        """Give each text's mean passage, at length 1. A blank text gets zeros.

        With ``keep``, the model is not asked about these texts again.
        """
        owners: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            if text not in self._kept and text.strip():
                for passage in cut_passages(text, self._fits):
                    owners.setdefault(passage, []).append(row)
        width = width or len(next(iter(self._kept.values()), ()))
        found = np.zeros((len(texts), width), dtype=np.float32)
        passages = sorted(owners, key=len)  # Texts of like length need least padding.
        with progress_bar(len(passages), verbose, "Encoding", "passages") as advance:
            for first in range(0, len(passages), _BATCH):
                batch = passages[first : first + _BATCH]
                vectors = self._call(batch, width)
                if not width:
                    width = vectors.shape[1]
                    found = np.zeros((len(texts), width), dtype=np.float32)
                for passage, vector in zip(batch, vectors, strict=True):
                    for row in owners[passage]:
                        found[row] += len(passage) * vector
                advance(len(batch))
        unit_rows(found)
        for row, text in enumerate(texts):
            if text in self._kept:
                found[row] = self._kept[text]
        if keep and width:
            self._kept.update(zip(texts, found.copy(), strict=True))
        return found

    @cached_property
    def _model(self) -> Any:
        if self.source is None or self.is_from(NOT_SAVED):
            raise ValueError(
                "This model needs the encoder that it was fitted with, and a model "
                "file keeps only an encoder's name. Give it back with "
                "set_params(encoder=...)."
            )
        if not isinstance(self.source, str | os.PathLike):
            return self.source
        name = os.fspath(self.source)
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise ImportError(
                f"encoder={quote(name)} needs sentence-transformers. Install it with "
                "pip install 'skprior[encoder]'."
            ) from error
        try:
            return SentenceTransformer(name)
        except OSError as error:
            raise ValueError(
                f"encoder={name!r} is neither a folder with a sentence-transformers "
                f"model nor one that can be downloaded. Check the name. {error}"
            ) from error

    def _fits(self, text: str) -> bool:
        limit = getattr(self._model, "max_seq_length", None)
        tokenizer = getattr(self._model, "tokenizer", None)
        if not (isinstance(limit, int) and callable(tokenizer)):
            return len(text.encode(errors="replace")) <= _MOST_BYTES
        limit = min(limit, _MOST_TOKENS)
        # sentence-transformers puts the default prompt first, within the same limit.
        if name := getattr(self._model, "default_prompt_name", None):
            text = self._model.prompts[name] + text
        return (
            len(text) <= _LONGEST_TOKEN * limit
            and len(tokenizer(text, verbose=False)["input_ids"]) <= limit
        )

    def _call(self, texts: list[str], width: int) -> Space:
        result = getattr(self._model, "encode", self._model)(list(texts))
        try:
            dense = result.toarray() if sparse.issparse(result) else result
            vectors = np.asarray(dense).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"encoder must give an array of numbers, with a row for each text; it "
                f"gave a {type(result).__name__} that is none ({error})."
            ) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise ValueError(
                f"encoder must give a row of numbers for each text, but its result for "
                f"{len(texts):,} texts has the shape {vectors.shape}."
            )
        if width and vectors.shape[1] != width:
            raise ValueError(
                f"encoder gave {vectors.shape[1]:,} numbers for each text, and "
                f"{width:,} before. Keep to one encoder, or fit again."
            )
        largest = np.abs(vectors).max(axis=1, keepdims=True)
        if not np.isfinite(largest).all():
            text = texts[np.argmin(np.isfinite(largest))]
            raise ValueError(
                f"encoder gave NaN or infinity for {quote(text)}. Have it give finite "
                "numbers, or zeros for a text that it cannot read."
            )
        return unit_rows((vectors / np.where(largest, largest, 1)).astype(np.float32))


def cut_passages(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a text until each part ``fits``, and list the parts that are not blank."""
    if not text.strip():
        return []
    if len(text) == 1 or fits(text):
        return [text]
    cut = _find_middle(text)
    return cut_passages(text[:cut], fits) + cut_passages(text[cut:], fits)


def _find_middle(text: str) -> int:
    """Find where a sentence, or else a word, begins near the middle."""
    middle, reach = len(text) // 2, min(len(text) // 4, 2000)
    first = middle - reach
    part = text[first : middle + reach]
    starts = sentence_bounds(part)[1:-1] or [m.end() for m in _SPACE.finditer(part)]
    return first + min(starts, key=lambda start: abs(start - reach), default=reach)
