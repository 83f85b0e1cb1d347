"""Training must reach the optimum of the paper's log-posterior, written out here."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from skprior import (
    CategoricalPriorEmbedding,
    DynamicPriorEmbedding,
    PriorBernoulliEmbedding,
)
from tests.estimators import two_topics

TEXTS = two_topics(24)[0]
TIMES = [0, 1, 2, 5] * 6
ANCHORS = {
    "mood": {"positive": ["good"], "negative": ["bad"], "neutral": ["the", "sun"]},
    "sky": {"positive": ["sun"], "negative": ["rain"], "neutral": ["of"]},
}
SETTINGS = {
    "n_components": 3,
    "anchors": ANCHORS,
    "window": 2,
    "n_negative": 3,
    "subsample": None,
    "min_count": 1,
    "max_iter": 1000,
    "n_views": 1,
    "random_state": 0,
    "sigma": 1.0,
    "gamma": 0.1,
    "omega": 0.5,
    "psi": 0.01,
}


class Posterior:
    """The negative log-posterior, with the negatives in expectation."""

    def __init__(self, model, times):
        rows = model.vocabulary_
        distinct, slices = np.unique(times, return_inverse=True)
        self.shape = (len(distinct) + 1, len(rows), model.n_components)
        windows, self.targets, self.slices = [], [], []
        for text, index in zip(TEXTS, slices, strict=True):
            ids = [rows[word] for word in text.split()]
            for i, word in enumerate(ids):
                near = ids[max(0, i - 2) : i] + ids[i + 1 : i + 3]
                windows.append(np.bincount(near, minlength=len(rows)))
                self.targets.append(word)
                self.slices.append(index)
        self.windows = np.array(windows, dtype=float)
        counts = np.zeros(self.shape[:2])[:-1]
        np.add.at(counts, (self.slices, self.targets), 1)
        total = counts.sum(axis=0)
        self.noise = model.n_negative * total**0.75 / np.sum(total**0.75)
        expected = np.outer(counts.sum(axis=1), total) / total.sum()
        shares = total / total.sum() * (counts + 1) / (expected + 1)
        self.offsets = np.log(shares / self.noise) * model.frequency_offset
        self.is_star = hasattr(model, "sigma_c")
        self.sigma_c = getattr(model, "sigma_c", None)
        gaps = np.diff(distinct)[: 0 if self.is_star else None]
        self.walk = 1 / (model.sigma_d * gaps / np.median(gaps)) if len(gaps) else gaps
        self._set_prior(model)

    def _set_prior(self, model):
        """Fill in the slices of rho, and last of all alpha."""
        rows = model.vocabulary_
        self.precision, self.mean = np.zeros(self.shape), np.zeros(self.shape)
        self.low, self.high = np.full(self.shape, -np.inf), np.full(self.shape, np.inf)
        self.precision[[0, -1]] = 1 / model.sigma
        for poles in ANCHORS.values():
            for word in poles["positive"] + poles["negative"]:
                self.precision[[0, -1], rows[word]] = 1 / model.omega
        if (
            self.is_star
        ):  # That prior is on the shared vector, unless an anchor's holds.
            self.centre_precision = self.precision[0].copy()
            self.precision[0] = 0
        for column, poles in enumerate(ANCHORS.values(), start=1):
            self.precision[:, [rows[w] for w in poles["neutral"]], column] = (
                1 / model.psi
            )
            for pole, sign, bound in (
                ("positive", 1, self.low),
                ("negative", -1, self.high),
            ):
                where = (slice(None), [rows[w] for w in poles[pole]], column)
                self.precision[where] = 1 / model.gamma
                if model.prior == "truncated":
                    bound[where] = 0
                else:
                    self.mean[where] = sign

    def __call__(self, flat):
        x = flat.reshape(self.shape)
        rho, alpha = x[:-1][self.slices], x[-1]
        sums = self.windows @ alpha
        logits = np.einsum("ivk,ik->iv", rho, sums) + self.offsets[self.slices]
        is_true = np.eye(len(alpha))[self.targets]
        loss = np.sum(
            is_true * np.logaddexp(0, -logits) + self.noise * np.logaddexp(0, logits)
        )
        slope = self.noise * expit(logits) - is_true * expit(-logits)
        gradient = self.precision * (x - self.mean)
        loss += np.sum(gradient * (x - self.mean)) / 2
        np.add.at(gradient, self.slices, slope[:, :, None] * sums[:, None])
        gradient[-1] += self.windows.T @ np.einsum("iv,ivk->ik", slope, rho)
        if self.is_star:
            # The best shared vector is known in closed form, so it is no parameter.
            precision = self.centre_precision * (self.precision[0] == 0)
            centre = x[:-1].sum(axis=0) / (len(x) - 1 + precision * self.sigma_c)
            gradient[:-1] += (x[:-1] - centre) / self.sigma_c
            loss += np.sum((x[:-1] - centre) ** 2) / self.sigma_c / 2
            return loss + np.sum(precision * centre**2) / 2, gradient.ravel()
        steps = np.diff(x[:-1], axis=0)
        pull = self.walk[:, None, None] * steps
        gradient[1:-1] += pull
        gradient[:-2] -= pull
        return loss + np.sum(pull * steps) / 2, gradient.ravel()

    def optimum(self, start):
        bounds = np.column_stack([self.low.ravel(), self.high.ravel()])
        return minimize(self, start, jac=True, bounds=bounds, method="L-BFGS-B").fun


def parameters(model):
    return np.append(model.word_vectors_, model.context_vectors_).astype(float)


def assert_near_optimum(model, times):
    posterior, fitted = Posterior(model, times), parameters(model)
    assert np.all(
        (fitted >= posterior.low.ravel()) & (fitted <= posterior.high.ravel())
    )
    fresh = np.random.default_rng(0).normal(0, 0.1, len(fitted))
    best = min(posterior.optimum(fitted), posterior.optimum(fresh))
    assert posterior(fitted)[0] < 1.01 * best


def fit_static(**params):
    return PriorBernoulliEmbedding(**{**SETTINGS, **params}).fit(TEXTS)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sigma", (0.01, 2)),
        ("gamma", (1e-4, 1)),
        ("omega", (1e-4, 2)),
        ("psi", (1e-5, 1)),
    ],
)
def test_each_variance_means_what_the_paper_says(name, values):
    tight, loose = (fit_static(**{name: value}) for value in values)
    for model in (tight, loose):
        assert_near_optimum(model, [0] * len(TEXTS))
    # The 1% must be able to tell the two settings apart.
    posterior = Posterior(tight, [0] * len(TEXTS))
    assert posterior(parameters(loose))[0] > 1.03 * posterior(parameters(tight))[0]


@pytest.mark.parametrize(
    "params",
    [
        {"prior": "truncated", "gamma": 1000, "max_iter": 4000},
        {"prior": "strict", "gamma": 1e-6, "omega": 1e-6},
        {"frequency_offset": False},
    ],
    ids=str,
)
def test_static_optimum(params):
    assert_near_optimum(fit_static(**params), [0] * len(TEXTS))


@pytest.mark.parametrize(
    "params",
    [
        {"sigma_d": 1e-4},
        {"sigma_d": 0.05, "gamma": 1e-6},
        {"sigma_d": 1.0, "sigma": 0.1},
        {"sigma_d": 0.05, "prior": "truncated", "gamma": 10, "max_iter": 2000},
        {"sigma_d": 0.05, "frequency_offset": False},
    ],
    ids=str,
)
def test_dynamic_optimum(params):
    model = DynamicPriorEmbedding(**{**SETTINGS, **params})
    assert_near_optimum(model.fit(list(zip(TEXTS, TIMES, strict=True))), TIMES)


@pytest.mark.parametrize(
    "params",
    [
        {"sigma_c": 1e-3},
        {"sigma_c": 0.05, "gamma": 1e-6},
        {"sigma_c": 1.0, "sigma": 0.1},
        {"sigma_c": 0.05, "prior": "truncated", "gamma": 10, "max_iter": 2000},
    ],
    ids=str,
)
def test_categorical_optimum(params):
    model = CategoricalPriorEmbedding(**{**SETTINGS, **params})
    categories = TIMES[::-1]  # They first appear in another order than the sorted one.
    assert_near_optimum(
        model.fit(list(zip(TEXTS, categories, strict=True))), categories
    )
