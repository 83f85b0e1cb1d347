"""
Quickstart: one search over four estimators and their priors
============================================================

Is a sentence positive or negative? People have rated these, from editorials and product
reviews (Hutto and Gilbert 2014). We keep 500 labels. One ``GridSearchCV`` chooses among
the four estimators and their priors, and articles that it never saw then test each kind
beside TF-IDF.

:download:`sentences.py <../../examples/sentences.py>`, beside this script, fetches the
data.
"""

# %%
# The dynamic model also reads a time. These sentences have no dates, so it gets how far
# into its article each one comes.
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import sentences
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline

from skprior import (
    DynamicPriorEmbedding,
    GlobalPVDBOW,
    PriorBernoulliEmbedding,
    TPDMiner,
)

data = pd.read_csv(sentences.fetch()).query("source in ['editorial', 'product review']")
data["position"] = np.minimum(data.groupby("article").cumcount() // 5, 2)
data["tone"] = np.where(data["rating"] > 0, "positive", "negative")

# Sentences of one article are alike, so the test and the folds hold articles out whole.
is_test = pd.factorize(data["article"])[0] % 4 == 0
is_clear = data["rating"].abs() >= 0.5
test = data[is_test & is_clear]
train = data[~is_test & is_clear].sample(500, random_state=0)
unlabeled = data[~is_test].drop(train.index)
columns = ["text", "position"]
print(f"{len(train)} labelled, {len(unlabeled):,} unlabelled, {len(test):,} to test")

# %%
# The prior is a few words for each class. Labels can overrule it.
anchors = {
    "positive": ["good", "great", "love", "best", "excellent", "happy", "wonderful"],
    "negative": ["bad", "worst", "hate", "poor", "problem", "sad", "awful"],
}
cache = TemporaryDirectory()  # Fits that differ only in their prior share their work.
shared = {"memory": cache.name, "random_state": 0}
static = PriorBernoulliEmbedding(**shared)
dynamic = DynamicPriorEmbedding(time_column="position", **shared)
grid = [
    {
        "embed": [static, dynamic],
        "embed__anchors": [anchors],
        "embed__prior": ["weak", "truncated"],
    },
    {"embed": [static, GlobalPVDBOW(random_state=0), TPDMiner((1, 3))]},
]
pipeline = Pipeline([("embed", static), ("classify", LogisticRegression())])
extra = {"embed__unlabeled": unlabeled[columns]}
judge = {"scoring": "neg_log_loss", "cv": GroupKFold(3)}
search = GridSearchCV(pipeline, grid, refit=False, n_jobs=2, **judge)
search.fit(train[columns], train["tone"], groups=train["article"], **extra)

tfidf = make_pipeline(
    TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression()
)
peer = GridSearchCV(tfidf, {"logisticregression__C": [1, 3, 10, 30, 100]}, **judge)
peer.fit(train["text"], train["tone"], groups=train["article"])


# %%
# Fit each kind of model with its best prior, and test it. Lower log loss is better.
def measure(model, X, search_score):
    return {
        "search log loss": -search_score,
        "test log loss": log_loss(test["tone"], model.predict_proba(X)),
        "test accuracy": np.mean(model.predict(X) == test["tone"]),
    }


rows = {}
ranked = pd.DataFrame(search.cv_results_).sort_values("rank_test_score")
for found in ranked.to_dict("records"):
    params = clone(found["params"], safe=False)
    kind, prior = type(params["embed"]).__name__, params.get("embed__prior", "no")
    key = kind, prior == "no"
    if key not in rows:
        model = pipeline.set_params(**params).fit(
            train[columns], train["tone"], **extra
        )
        scores = measure(model, test[columns], found["mean_test_score"])
        rows[key] = pd.Series(scores, name=f"{kind}, {prior} prior")
rows["peer"] = pd.Series(measure(peer, test["text"], peer.best_score_), name="TF-IDF")
print(pd.DataFrame(rows.values()).to_string(float_format="{:.3f}".format))
