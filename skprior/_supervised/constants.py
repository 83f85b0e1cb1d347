"""The engine's tuned constants. ``benchmarks/pipelines.py`` measures them."""

# Prior variances of a document's score through each block of features, and that of a
# label around its score, in units of the labels' variance. Choosing them by marginal
# likelihood gains less than a change of seed does.
TEXT_VARIANCE = 0.8
CHARACTER_SHARE = 0.45  # of the text's, where texts are short enough to use characters
DENSE_VARIANCES = {"present": 0.25, "topics": 0.1, "vector": 0.08, "encoder": 0.5}
FEW_LABELS_TOPIC_VARIANCE = 0.25  # Until labels can teach single terms, topics must.
ANCHOR_VARIANCE = 0.2
NOISE = 0.6

# The prior of a label's slope on the anchor score that speaks for it.
SLOPE, SLOPE_SPREAD = 0.4, 0.25

# With many labels, this share of a term's variance goes by its naive Bayes ratio.
RATIO_SHARE = 0.7
# The ratios are also the prior's means, for a score with this share of the labels'
# spread; but only in long texts, since a few terms' ratios add up to too much noise.
RATIO_SPREAD = 0.3

# A class column is this many times its score, to suit LogisticRegression()'s penalty.
GAIN = 2.0
