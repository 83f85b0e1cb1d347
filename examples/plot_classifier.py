"""
From a codebook to a confusion matrix
=====================================

Where does a sentence come from? The CSV file holds sentences of editorials, film
reviews, product reviews and tweets (Hutto and Gilbert 2014). A few words for each class
give a first classifier, and each batch of labels improves it.

:download:`sentences.py <../../examples/sentences.py>`, beside this script, fetches the
data.
"""

# %%
import matplotlib.pyplot as plt
import pandas as pd
import sentences
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.pipeline import make_pipeline

from skprior import ConceptClassifier

codebook = {
    "editorial": ["government", "president", "law", "political"],
    "film review": ["film", "movie", "story", "director"],
    "product review": ["player", "camera", "phone", "battery"],
    "tweet": ["lol", "today", "haha", "tomorrow"],
}
data = pd.read_csv(sentences.fetch()).dropna().sample(12_000, random_state=0)
is_test = pd.factorize(data["article"])[0] % 4 == 0  # Articles stay whole.
train, test = data[~is_test], data[is_test]

# %%
# Rows without a label stay in ``X``, and teach the word model. ``warm_start`` keeps
# that model, so that each further fit takes a fraction of a second.
model = ConceptClassifier(codebook, warm_start=True, random_state=0)
ours = {0: model.fit(train["text"]).score(test["text"], test["source"])}
tfidf = make_pipeline(
    TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression(C=10)
)
peer = {}
for n_labels in 16, 32, 64, 128, 256, 512:
    coded = train[:n_labels]
    model.fit(train["text"], coded["source"].reindex(train.index))
    ours[n_labels] = model.score(test["text"], test["source"])
    tfidf.fit(coded["text"], coded["source"])
    peer[n_labels] = tfidf.score(test["text"], test["source"])

_, ax = plt.subplots(layout="constrained")
ax.plot(list(ours), list(ours.values()), "o-", label="ConceptClassifier")
ax.plot(list(peer), list(peer.values()), "s-", label="TF-IDF, logistic regression")
ax.set_xscale("symlog", linthresh=16, linscale=0.4)
ax.set_xticks(list(ours), map(str, ours))
ax.set(xlabel="Labels", ylabel="Accuracy on other articles", xlim=(-2, 600))
ax.legend(loc="lower right")

# %%
# ``validation_`` needs no test set, since it comes from held-out labels.
print(pd.DataFrame(model.validation_).round(2))
for name in model.classes_:
    print(f"{name}:", *model.top_words(name, 8)["word"])

# %%
_, ax = plt.subplots(layout="constrained")
ConfusionMatrixDisplay.from_estimator(
    model, test["text"], test["source"], ax=ax, colorbar=False
)
plt.show()
