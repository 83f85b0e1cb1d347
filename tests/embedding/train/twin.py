"""The Bernoulli kernel in plain NumPy and float64, drawing the same random numbers."""

import numpy as np
from scipy.special import expit

from skprior._embedding.train._kernel import BLOCK


class SplitMix:
    def __init__(self, seed):
        self.state = seed

    def next(self):
        self.state = z = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    def draw(self, table):
        bits = self.next()
        row = (bits >> 32) * len(table) >> 32
        return row if bits % 2**32 <= table[row, 0] else int(table[row, 1])


def update(vector, state, gradient, rate, prior):
    """AdaGrad, then the proximal step and the bounds."""
    step = rate / np.sqrt(max(state["squares"], gradient @ gradient))
    state["squares"] += gradient @ gradient
    n_free = len(vector) - prior.named.shape[1]
    free = [prior.free_precision[state["prior"]], 0, -np.inf, np.inf]
    precision, mean, low, high = np.vstack(
        [*[free] * n_free, prior.named[state["prior"]]]
    ).T
    k = step * state["share"] * precision
    vector[:] = np.clip((vector - step * gradient + k * mean) / (1 + k), low, high)


def run(model, prior, documents, slices, keep, noise, window, n_negative, seed, rates):
    """Update model = (rho, alpha, their states) in place; return loss and tokens."""
    rho, alpha, rho_states, alpha_states = model
    random = SplitMix(seed)
    stream = [
        (word, document)
        for document, words in enumerate(documents)
        for word in words
        if random.next() % 2**32 <= keep[word]
    ]
    words, source = np.array(stream, dtype=int).reshape(-1, 2).T
    n = len(words)
    distance = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    neighbours = (distance > 0) & (distance <= window) & np.equal.outer(source, source)
    errors = np.zeros((n, rho.shape[1]))
    loss, begin, settled = 0.0, 0, 0
    while begin < n:
        end, time = begin, slices[source[begin]]
        while end < min(n, begin + BLOCK) and slices[source[end]] == time:
            end += 1
        rate = rates[0] + (rates[1] - rates[0]) * begin / n
        negatives = time * len(alpha) + np.array(
            [random.draw(noise) for _ in range(n_negative)]
        )
        targets = time * len(alpha) + words[begin:end]
        sums = neighbours[begin:end] @ alpha[words]
        false = sums @ rho[negatives].T + rho_states["offset"][negatives]
        true = np.sum(sums * rho[targets], axis=1) + rho_states["offset"][targets]
        loss += np.logaddexp(0, false).sum() + np.logaddexp(0, -true).sum()
        slopes = -expit(-true)[:, None]
        errors[begin:end] = expit(false) @ rho[negatives] + slopes * rho[targets]
        gradients = [*slopes * sums, *expit(false).T @ sums]
        for row, gradient in zip([*targets, *negatives], gradients, strict=True):
            update(rho[row], rho_states[row], gradient, rate, prior)
        while settled < (n if end == n else end - window):
            row, gradient = words[settled], neighbours[settled] @ errors
            update(alpha[row], alpha_states[row], gradient, rate, prior)
            settled += 1
        begin = end
    return loss, n
