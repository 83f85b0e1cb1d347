"""Quality on real text, in short runs."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skprior import GlobalPVDBOW


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"n_jobs": 2, "inference": "optimize"},
        {"miner": None, "window": 0, "loss": "negative", "weighting": "nb"},
    ],
    ids=str,
)
def test_posts_sorted_by_group_are_classified(load_data, params):
    groups = ["rec.autos", "sci.space", "talk.politics.guns"]
    posts = [post for post in load_data("newsgroups") if post["group"] in groups]
    texts = np.array([post["text"] for post in posts], dtype=object)
    y = np.array([post["group"] for post in posts])
    model = GlobalPVDBOW(max_iter=5, random_state=0, **params)
    pipeline = make_pipeline(model, LogisticRegression(C=10)).fit(texts[::2], y[::2])
    assert pipeline.score(texts[1::2], y[1::2]) > 0.93
