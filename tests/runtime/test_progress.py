import io
import pickle
import threading
from pathlib import Path

import joblib
import pytest

import skprior
from skprior._runtime import parallel
from tests.estimators import ANCHORS, two_topics

TEXTS, _ = two_topics(40)
WORDS = skprior.PriorBernoulliEmbedding(4, anchors=ANCHORS, max_iter=2)
QUIET_WORDS = skprior.PriorBernoulliEmbedding(4, anchors=ANCHORS, verbose=0)
JOBS = {
    "words": lambda **o: skprior.PriorBernoulliEmbedding(4, anchors=ANCHORS, **o),
    "documents": lambda **o: skprior.GlobalPVDBOW(4, max_iter=2, **o),
    "patterns": skprior.TPDMiner,
    "bootstrap": lambda **o: skprior.BootstrapEmbedding(QUIET_WORDS, 2, **o),
    "scorer": lambda **o: skprior.ConceptScorer(ANCHORS, embedding=WORDS, **o),
}


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.fixture
def shown(monkeypatch):
    """Give a function that tells what a call writes to a stream of some kind."""

    def run(kind, call, quiet_seconds=0):
        monkeypatch.setattr(parallel, "_QUIET_SECONDS", quiet_seconds)
        monkeypatch.setattr("sys.stderr", stream := kind())
        call()
        return stream.getvalue()

    return run


@pytest.mark.parametrize("job", JOBS)
def test_progress_shows_in_a_terminal_unless_switched_off(shown, job):
    assert "%|" in shown(Terminal, lambda: JOBS[job]().fit(TEXTS))
    assert shown(io.StringIO, lambda: JOBS[job]().fit(TEXTS)) == ""
    off = False if job == "scorer" else 0
    assert shown(Terminal, lambda: JOBS[job](verbose=off).fit(TEXTS)) == ""


def test_short_work_and_workers_are_silent(shown):
    def read():
        skprior.Corpus.from_texts(TEXTS)

    def read_on_a_thread():
        (thread := threading.Thread(target=read)).start()
        thread.join()

    assert "Tokenising" in shown(Notebook, read)
    assert shown(Notebook, read, quiet_seconds=1000) == ""
    assert shown(Notebook, read_on_a_thread) == ""


def test_a_worker_process_is_silent_in_its_parents_terminal():
    def is_watched():
        import sys

        from skprior._runtime.parallel import _is_watched

        before = sys.stderr
        sys.stderr = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
        try:
            return _is_watched()
        finally:
            sys.stderr = before

    assert is_watched()
    assert joblib.Parallel(2)([joblib.delayed(is_watched)()]) == [False]


def test_stored_models_keep_their_verbose():
    stored = Path(__file__).parents[1] / "fixtures" / "0.2.0" / "static.skprior"
    assert skprior.load(stored).verbose == 0
    assert pickle.loads(pickle.dumps(WORDS)).verbose == "auto"


def test_another_word_is_refused():
    with pytest.raises(TypeError, match=r"verbose.*'auto'"):
        skprior.TPDMiner(verbose="yes").fit(TEXTS)
