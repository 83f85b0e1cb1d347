"""
Quickstart: a comparison, checked against people
================================================

Are film reviews, product reviews and tweets warmer in tone than editorials? People have
rated all of these 23,703 sentences (Hutto and Gilbert 2014), so the answer is known. We
hide all but 1,000 ratings, and see how near a study comes without the rest.

:download:`sentences.py <../../examples/sentences.py>`, beside this script, fetches the
data. :ref:`sphx_glr_auto_examples_plot_tutorial.py` explains each step.
"""

# %%
import pandas as pd
import sentences

from skprior import ConceptScorer
from skprior.plot import CoefficientDisplay
from skprior.stats import regress

data = pd.read_csv(sentences.fetch())
data["coded"] = data["rating"].sample(1000, random_state=0)
anchors = {
    "positive": ["good", "great", "love", "best", "excellent", "happy", "wonderful"],
    "negative": ["bad", "worst", "hate", "poor", "terrible", "sad", "awful"],
}
scorer = ConceptScorer(anchors, warm_start=True, random_state=0)
data["anchors"] = scorer.fit(data["text"]).scores_
data["score"] = scorer.fit(data["text"], data["coded"], groups=data["article"]).scores_

hidden = data[data["coded"].isna()]
agreement = hidden[["anchors", "score"]].corrwith(hidden["rating"])
print(f"Correlation with the {len(hidden):,} hidden ratings")
print(f"  from 14 anchor words:       {agreement['anchors']:.2f}")
print(f"  and 1,000 coded sentences:  {agreement['score']:.2f}")

# %%
# The anchors' score has no units of its own, so we give it the mean and the spread of
# the coded ratings. Its intervals are narrow, and leave out its bias. The corrected
# intervals are wider, and are about what people would say.
data["anchors"] = data["coded"].mean() + data["coded"].std() * data["anchors"]
tables = {
    "anchors alone": regress("anchors ~ source", data, groups="article"),
    "corrected": regress("score ~ source", data, groups="article", coded="coded"),
    "all ratings": regress("rating ~ source", data, groups="article"),
}
print("\nTone beside editorials, on a scale from -4 to 4, with 95% intervals")
print(" " * 15 + "".join(f"{name:>24}" for name in tables))
for row, source in enumerate(sorted(set(data["source"]))[1:], start=1):
    cells = [
        f"{table['estimate'][row]:+.2f} ({table['low'][row]:+.2f}, "
        f"{table['high'][row]:+.2f})"
        for table in tables.values()
    ]
    print(f"{source:15}" + "".join(f"{cell:>24}" for cell in cells))

display = CoefficientDisplay.from_table(tables, label="Tone beside editorials")
display.figure_.savefig("tone.png")
print("\nThe figure is in tone.png.")
