"""
Tutorial: from a CSV file to a table
====================================

This study asks whether reviews and tweets are warmer in tone than editorials. It scores
23,703 sentences, has 1,000 of them coded, and ends with a regression table whose
coefficients estimate what the coders would have found on all of them.

Install with ``pip install ".[examples]"`` in a clone. Then run
``python examples/sentences.py`` (:download:`download <../../examples/sentences.py>`),
which writes ``sentences.csv`` to the current folder. Its ratings are real: Hutto and
Gilbert (2014) had at least 20 people rate each sentence, from -4 to 4. **Or take your
own file**, and change the column names. Any language with spaces between words will
do. With short texts, or only a few thousand, add an :ref:`encoder <encoders>`.
"""

# %%
# 1. Read the file
# ----------------
# It needs a row for each document, with its ``text`` and whatever you want to compare,
# here ``source``. Make a document what a coder can rate at a glance: a sentence, a
# headline or a paragraph.
#
# Sentences of one ``article`` are not independent, so every step below gets it as
# ``groups``. Yours may be a speaker or a speech, and you need some dozens. **Groups are
# never what you compare.** If each document stands alone, set ``groups = None``. If you
# cannot tell which belong together, do so too, and report that the intervals may be
# too narrow.
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skprior import ConceptScorer
from skprior.plot import CoefficientDisplay, ValidationDisplay
from skprior.stats import regress, validate

data = pd.read_csv("sentences.csv", usecols=["text", "source", "article"])
data = data.dropna()  # Missing text or covariates would be an error.
groups = data["article"]
data["words"] = data["text"].str.split().str.len()
print(data["source"].value_counts())

# %%
# 2. Choose anchors, and check them
# ---------------------------------
# Anchors are five to ten frequent, unambiguous words for each end of the concept, in
# the language of the corpus; ``"improv*"`` takes all forms of a word. The positive end
# is the one that your coders will rate high. A concept such as threat needs only
# ``"positive"``. :doc:`/anchors` has more advice, and reads dictionary files.
#
# ``warm_start`` keeps the word model, so that the second fit in step 4 is quick.
anchors = {
    "positive": ["good", "great", "love", "best", "excellent", "happy", "wonderful"],
    "negative": ["bad", "worst", "hate", "poor", "terrible", "sad", "awful"],
}
scorer = ConceptScorer({"tone": anchors}, warm_start=True, random_state=0)
scorer.fit(data["text"])
print(pd.DataFrame(scorer.anchor_report_)[["anchor", "word", "count", "used"]])

# %%
# Replace anchors that are unused, and prefer those with 20 uses or more in all their
# forms. Then read the words at each end. In a small corpus many will be noise. Go on
# even so: poor anchors cost precision, but do not bias the corrected table.
for pole in "positive", "negative":
    print(pole, [word for word, _ in scorer.top_words(pole=pole)])

# %%
# Words about cameras count as positive, because this corpus praises cameras. An
# anchor's neighbours share its topic, and not always its side, so the anchors alone
# flatter product reviews. Only coded documents can measure and repair that.
#
# 3. Draw a sample to code
# ------------------------
# **The sample must be random.** Do not pick clear cases, and do not show the coders the
# score. Settle the anchors first. With 100 codes in each of two categories, expect
# their difference to within 0.3 standard deviations of the codes, and somewhat better
# if the score is good. Four times as many halve that.
#
# **Check the counts before anyone codes.** Each category that you compare needs some
# dozens. Merge rare ones, or :ref:`draw as many from each <unequal>`.
sample = data.sample(1000, random_state=0)
print(sample["source"].value_counts())
to_code = sample[["text"]].assign(rating="")
to_code.to_csv("to_code.csv", index_label="row", encoding="utf-8-sig")  # For Excel.

# %%
# Your coders fill in ``rating`` with numbers: a scale, or 0 and 1. In Excel they import
# the file with *Data, From Text/CSV*, so that no text is taken for a formula, and save
# it as ``coded.csv`` in the format *CSV UTF-8*. Two coders fill in a copy each: report
# ``first["rating"].corr(second["rating"])``, and go on with their mean. Here the
# published ratings stand in for them, so **skip these lines in a study of your own**.
if not Path("coded.csv").exists():
    published = pd.read_csv("sentences.csv").loc[sample.index, ["text", "rating"]]
    published.to_csv("coded.csv", index_label="row")

# %%
# 4. Fit with the codes
# ---------------------
# The ratings line up by ``row``, and all other rows get NaN. Check that the rows are
# still the same, and that no mark such as 99 stands for "missing". If Excel saved
# semicolons, pass ``sep=";", decimal=","``; if not UTF-8, try ``encoding="cp1252"``.
coded = pd.read_csv("coded.csv", index_col="row")
is_same = coded["text"] == data["text"].reindex(coded.index)
assert is_same.mean() > 0.9, "The rows of coded.csv are not those of the data."
print(coded["rating"].agg(["count", "min", "max"]))

# %%
# ``scores_`` scores each coded document without its own rating or its group's, as the
# next steps require. For new documents, use ``predict``.
data["coded"] = coded["rating"]
scorer.fit(data["text"], data["coded"], groups=groups)
data["score"] = scorer.scores_

# %%
# 5. Validate
# -----------
# ``validation_`` has the held-out correlation with the coders, before and after
# learning from them. Near 0, check the codes and their rows first. Under about 0.5, the
# table below will be little narrower than from the coded rows alone.
print(pd.DataFrame(scorer.validation_).round(2))

# %%
# A score can also err in one direction for one source. ``error`` is how much too high
# it is there, in the coders' units. Here the codes have removed the flattery of product
# reviews. But **an error that is not significant can still bias a comparison**, so
# always correct. In the figure, a source whose mean lies below the line is scored too
# high. It takes up to 12 categories; with more, leave its ``by`` out.
checks = validate("score", "coded", by="source", groups=groups, data=data)
print(pd.DataFrame(checks).round(2).to_string(index=False))
ValidationDisplay.from_scores("score", "coded", by="source", groups=groups, data=data)

# %%
# 6. Regress
# ----------
# The formula is R's, with the score on the left. ``source[T.tweet]`` is tweets less the
# reference, which is the first source in the alphabet. Take a large one, as with
# ``relevel(source, ref="tweet")``. To control for time, add ``I(year - 2010)`` for a
# trend around a year of your data, or ``C(year)`` for a level each year. With no other
# term, ``0 + source`` gives each source's mean.
#
# With ``coded``, the coefficients are those of the human rating, and ``std`` is their
# standard error. ``n_effective`` is how many coded rows would be as precise without the
# score. Its gain here is more than :doc:`is usual </evidence>`; a category that the
# score fits poorly can even lose some. Each p-value stands alone, so among many sources
# expect some small ones by chance.
formula = "score ~ source + log(words)"
corrected = regress(formula, data, coded="coded", groups=groups)
table = pd.DataFrame(corrected)
print(table.round(2).to_string(index=False))

# %%
# 7. Plot, and write the table
# ----------------------------
# Without ``coded``, the intervals are narrower, but they describe the score and not the
# concept. Report the corrected ones.
plain = regress(formula, data, groups=groups)
display = CoefficientDisplay.from_table(
    {"score alone": plain, "corrected": corrected},
    terms={"source": "Source"},
    label="Difference in tone from editorials, in rating points",
)
display.figure_.savefig("tone.pdf")
table.to_csv("table.csv", index=False)
plt.show()

# %%
# What a difference of 0.1 means
# ------------------------------
# A corrected coefficient is in your coders' units. Here 0.1 is a tenth of a point on
# the scale from -4 to 4, at the same sentence length: as if one sentence in ten were
# rated a point higher. With codes of 0 and 1 it is ten percentage points. To compare
# with other studies, divide it by the standard deviation of the codes:
print(f"0.1 points are {0.1 / np.nanstd(data['coded']):.2f} standard deviations")

# %%
# Without codes, 0.1 is a tenth of a standard deviation of this corpus's scores. That
# neither converts to a human scale nor compares across corpora.
#
# A methods paragraph to adapt
# ----------------------------
#    We measured [tone] in [N] [sentences] with ConceptScorer of skprior 0.4.0, starting
#    from [14] anchor words (appendix [A]) [and the sentence encoder NAME]. [K] coders
#    rated a [simple / stratified] random sample of [n] on [a scale from -4 to 4] [and
#    agreed at their correlation]. The scorer was updated with these ratings. Each
#    coded [sentence] was scored by a fit without its own rating [or those of its
#    article], and these held-out scores correlate with the ratings at r = [r] (95% CI
#    [low, high]). We regressed [tone] on [source and log length], and corrected for the
#    score's error with the coded sample, by prediction-powered inference (Angelopoulos,
#    Duchi and Zrnic 2023, *PPI++: Efficient Prediction-Powered Inference*,
#    arXiv:2311.01453). The coefficients thus estimate those of the human ratings.
#    Standard errors are [clustered by article / robust to heteroskedasticity].
#
# If ``n_effective`` equals ``n_coded`` throughout, the score did not help and was left
# out. Then report a regression of the coded sample.
#
# Glossary
# --------
# anchor, pole
#    A word that defines a concept, and one of the concept's two ends.
# coded
#    Rated by a person. Codes, labels and ratings are the same thing.
# dimension
#    A concept, as a named column of a word model's vectors.
# encoder
#    A pretrained neural model that turns a text into a vector.
# groups
#    The units that are independent of each other, such as speakers.
# held out
#    Scored by a fit that has not seen this document's code.
# prior
#    What a model assumes before it sees data; here, what the anchors say.
# word model, embedding
#    A vector for each word, learnt from the company that it keeps in your corpus.
