import pytest

from skprior._resampling import resamples


@pytest.fixture
def refits(monkeypatch):
    """Record each refit's result, which a bootstrap does not keep."""
    seen, fit_words = [], resamples.fit_words

    def record(*arguments):
        seen.append(fit_words(*arguments))
        return seen[-1]

    monkeypatch.setattr(resamples, "fit_words", record)
    return seen
