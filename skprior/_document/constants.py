"""The tuned statistical constants. ``benchmarks/document_quality.py`` measures them.

Those marked "read by transform" also shape the answers of stored models.
"""

# Class columns. The prior variance of a score through the terms is 1, of which
# RATIO_SHARE goes by their naive Bayes ratios, and DENSE_VARIANCE through the vector.
RATIO_SHARE, DENSE_VARIANCE = 0.7, 0.12
# The spread of the scores that the prior's means alone give, for targets of 1 and -1.
MEAN_SPREAD = 0.3
# The variance of a target around its score.
CLASS_NOISE, NUMBER_NOISE = 0.4, 1.0
# Training documents score about plus or minus this in one of several columns. At 1, a
# weakly penalised classifier downstream learns from their small in-sample differences.
MARGIN_OF_MANY = 0.5
# So that many classes stay cheap, one is set against no more documents than this, or
# than a multiple of its own, and weighs a term that it lacks only if LEAST_EXPECTED of
# its documents should have held it.
MOST_RIVALS, RIVALS_A_MEMBER, LEAST_EXPECTED = 4096, 16, 0.5
# A long document holds patterns by the thousand, which would drown its words, so only
# the strongest count, for a share of a word each (read by transform).
MOST_PATTERNS, PATTERN_SHARE = 10_000, 0.1
