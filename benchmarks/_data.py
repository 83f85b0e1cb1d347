"""The corpora, from the folder that SKPRIOR_DATA names."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skprior import Corpus

NEWSGROUP_PAIRS = {
    "comp": ("comp.sys.ibm.pc.hardware", "comp.sys.mac.hardware"),
    "sci": ("sci.electronics", "sci.med"),
}


def data_folder() -> Path:
    if not os.environ.get("SKPRIOR_DATA"):
        raise SystemExit("Set SKPRIOR_DATA to a data folder; see doc/benchmarks.rst.")
    return Path(os.environ["SKPRIOR_DATA"])


def load_records(name: str) -> list[dict[str, Any]]:
    with gzip.open(data_folder() / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def load_imdb(part: str) -> tuple[list[str], NDArray[np.int64]]:
    """Give the texts and labels of "train", "test" or "unlabeled" (all -1)."""
    records = load_records(f"imdb_{part}")
    labels = [record.get("label", -1) for record in records]
    return [record["text"] for record in records], np.array(labels)


def load_newsgroups(pair: str | None = None) -> tuple[list[str], NDArray[np.str_]]:
    """Give the texts and groups of all posts, or of one of NEWSGROUP_PAIRS."""
    records = load_records("newsgroups")
    if pair is not None:
        records = [r for r in records if r["group"] in NEWSGROUP_PAIRS[pair]]
    return [r["text"] for r in records], np.array([r["group"] for r in records])


def load_word_lists() -> dict[str, Any]:
    """Give ``anchors`` and ``held_out`` words, for sentiment and gender."""
    return json.loads((data_folder() / "words.json").read_text(encoding="utf-8"))


def token_lists(texts: list[str]) -> list[list[str]]:
    """Tokenise as skprior does, so that every peer gets the same tokens."""
    return list(Corpus.from_texts(texts))
