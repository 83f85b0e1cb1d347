"""Run every threaded kernel on a small text. ``.ci/sanitize`` watches it."""

import sys
import warnings

import numpy as np

import skprior
from skprior._native import dispatch
from skprior.inspection import usage_change

ANCHORS = {"tone": {"positive": ["w3", "w8"], "negative": ["w5", "w9"]}}


def make_texts():
    """Give enough tokens for four jobs side by side, in documents of all sizes."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 601)
    lengths = [0, 1, 9000, *rng.integers(30, size=5000)]
    ids = rng.choice(600, sum(lengths), p=shares / shares.sum())
    parts = np.split(ids, np.cumsum(lengths)[:-1])
    return [" ".join(f"w{i}" for i in part) for part in parts]


def run(texts, reproducible):
    shared = {"max_iter": 1, "n_jobs": 3, "reproducible": reproducible}
    labels = np.arange(len(texts)) % 3
    labelled = list(zip(texts, labels.tolist(), strict=True))
    for kind, X, options in [
        (skprior.PriorBernoulliEmbedding, texts, {"pooling": "adapted"}),
        (skprior.DynamicPriorEmbedding, labelled, {"n_components": 7}),
        (skprior.CategoricalPriorEmbedding, labelled, {"n_components": 33}),
    ]:
        model = kind(anchors=ANCHORS, **options, **shared).fit(X)
        model.transform(X)
        model.score(X)
    usage_change(model, texts, labels, groups=np.arange(len(texts)) % 30)
    for options in [
        {"n_components": 17, "supervised": True},
        {"loss": "negative", "ngram_range": (1, 2), "inference": "optimize"},
    ]:
        miner = skprior.TPDMiner(theta0=0, max_features=60, n_jobs=3)
        model = skprior.GlobalPVDBOW(miner=miner, **options, **shared)
        model.fit(texts, labels).transform(texts[:500])
    skprior.TPDMiner((2, 4), method="apriori", n_jobs=3).fit_transform(texts)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    (mode,), texts = sys.argv[1:], make_texts()
    for variant in dispatch.supported_variants():
        dispatch.use_variant(variant)
        run(texts, reproducible=mode == "reproducible")
        print(mode, variant, "ran", flush=True)
