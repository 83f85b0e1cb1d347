"""Texts in which every word has a known position on one dimension."""

import numpy as np

WORDS = np.array([f"w{i}" for i in range(300)])
POSITIONS = np.random.default_rng(0).uniform(-1, 1, len(WORDS))
POSITIONS[:8] = [1, -1] * 4
TRUTH = dict(zip(WORDS.tolist(), POSITIONS.tolist(), strict=True))
POLES = {"tone": {"positive": WORDS[:8:2].tolist(), "negative": WORDS[1:8:2].tolist()}}


def documents(n=500, seed=0, strength=1.2, positions=POSITIONS):
    """Give token lists that have a topic and a mood, and each one's mood."""
    rng = np.random.default_rng(seed)
    moods, texts = rng.normal(size=n), []
    for mood, topic in zip(moods, rng.integers(5, size=n), strict=True):
        odds = np.exp(
            strength * mood * positions + (np.arange(len(WORDS)) % 5 == topic)
        )
        texts.append(rng.choice(WORDS, 30, p=odds / odds.sum()).tolist())
    return texts, moods


def agreement(model):
    return np.corrcoef(model.word_scores(WORDS[8:]), POSITIONS[8:])[0, 1]
