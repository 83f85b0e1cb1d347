import copy
import pickle
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, cross_validate, train_test_split

from skprior import Corpus, DynamicPriorEmbedding, TPDMiner
from skprior._corpus import folder
from skprior._corpus.access import tokens_of

TEXTS = [f"Word{i} and word{i % 3} " * (i % 4) for i in range(12)]
YEARS = np.arange(1990, 2002)
TOKENS = [text.lower().split() for text in TEXTS]


@pytest.fixture
def saved(tmp_path):
    return Corpus.from_texts(TEXTS, YEARS, dir=tmp_path / "corpus")


@pytest.fixture(params=["in memory", "saved", "unpickled"])
def corpus(request, saved):
    if request.param == "in memory":
        return Corpus.from_texts(TEXTS, YEARS)
    return saved if request.param == "saved" else pickle.loads(pickle.dumps(saved))


KEYS = [slice(2, 9), slice(None, None, -3), [7, 7, -1], YEARS % 2 == 0, slice(0, 0), []]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_selections_share_tokens_and_survive_every_way_of_storing(
    corpus, key, tmp_path
):
    rows = np.arange(12)[key][::-1]
    selection = corpus[key][::-1]
    assert tokens_of(selection).ids is tokens_of(corpus).ids
    joblib.dump(selection, tmp_path / "dump")
    for same in [
        selection,
        copy.deepcopy(selection),
        selection.to_memory(),
        selection.save(tmp_path / "selection"),
        pickle.loads(pickle.dumps(selection)),
        pickle.loads(pickle.dumps(selection, protocol=0)),
        joblib.load(tmp_path / "dump", mmap_mode="r"),
    ]:
        assert list(same) == [TOKENS[row] for row in rows]
        np.testing.assert_array_equal(same.times, YEARS[rows])


def test_it_looks_like_a_sequence(corpus):
    assert (len(corpus), corpus.shape, corpus.n_tokens) == (12, (12,), 54)
    assert corpus[-1] == corpus[np.int32(11)] == TOKENS[11]
    assert repr(corpus) == "<Corpus of 12 documents and 54 tokens>"
    for key in [12, [0, 12], [[0]], "text"]:
        with pytest.raises(IndexError):
            corpus[key]


def test_times_cannot_be_changed_from_outside(corpus):
    corpus.times[:] = 0
    np.testing.assert_array_equal(corpus.times, YEARS)


def test_from_texts_reads_frames_and_generators_and_shows_progress(capsys):
    frame = pd.DataFrame({"title": "x", "body": TEXTS})
    assert list(Corpus.from_texts(frame, text_column="body")) == TOKENS
    corpus = Corpus.from_texts(iter(TEXTS), iter(YEARS), verbose=1)
    assert list(corpus) == TOKENS
    assert corpus.times.tolist() == YEARS.tolist()
    assert "Tokenising" in capsys.readouterr().err


def test_bad_times_are_refused():
    documents = iter(TEXTS)
    with pytest.raises(ValueError, match="row 1"):
        Corpus.from_texts(documents, times=[1, None])


def test_an_estimator_that_tokenises_otherwise_refuses(tmp_path):
    corpus = Corpus.from_texts(
        TEXTS, tokenizer=str.split, lowercase=False, dir=tmp_path
    )
    with pytest.raises(ValueError, match="lowercase=False"):
        TPDMiner().fit(corpus)
    with pytest.raises(ValueError, match=r"tokenizer=str\.split"):
        TPDMiner(lowercase=False, tokenizer=str.splitlines).fit(corpus)


class Spy(BaseEstimator):
    def __init__(self, option=0):
        self.option = option

    def fit(self, X, y=None):
        self.seen_ = X
        return self

    def score(self, X, y=None):
        return X.n_tokens


def test_cross_validation_passes_views_of_the_tokens(corpus):
    result = cross_validate(Spy(), corpus, cv=3, return_estimator=True)
    folds = [spy.seen_ for spy in result["estimator"]]
    assert list(folds[0]) == TOKENS[4:]
    assert result["test_score"].tolist() == [18, 18, 18]
    folds += train_test_split(corpus, random_state=0)
    folds.append(
        GridSearchCV(Spy(), {"option": [0, 1]}).fit(corpus).best_estimator_.seen_
    )
    assert all(tokens_of(fold).ids is tokens_of(corpus).ids for fold in folds)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_fit_knows_the_words_of_its_own_documents_only(corpus):
    miner = TPDMiner(min_count=1, min_support=1).fit(corpus[:4])
    assert set(miner.vocabulary_) == {word for words in TOKENS[:4] for word in words}


def test_a_saved_corpus_is_pickled_as_a_path_and_others_hold_no_more_than_needed(saved):
    for corpus in [saved, saved[3:5], pickle.loads(pickle.dumps(saved[3:5]))]:
        assert b"word" not in pickle.dumps(corpus)
    assert len(pickle.dumps(saved)) < 300 + len(str(saved._origin.path))
    for corpus in [saved[1:2].to_memory(), Corpus.from_texts(TEXTS)[1:2]]:
        assert b"word1" in pickle.dumps(corpus)
        assert b"word2" not in pickle.dumps(corpus)


def test_pickles_name_no_private_module(corpus):
    assert b"skprior." not in pickle.dumps(corpus[1:])


def test_the_first_state_that_names_a_path_still_opens(saved):
    # No fixture can hold this form, since its path is absolute.
    state = {"version": 1, "lowercase": True, "tokenizer": None, "rows": np.array([3])}
    state.update(path=str(saved._origin.path), checksum=saved._origin.checksum)
    corpus = Corpus.__new__(Corpus)
    corpus.__setstate__(state)
    assert (list(corpus), corpus.times.tolist()) == ([TOKENS[3]], [1993])


def test_a_process_checks_a_folder_once_and_again_if_it_changes(saved, monkeypatch):
    opened = []
    real = folder.open_folder
    monkeypatch.setattr(folder, "open_folder", lambda p: opened.append(p) or real(p))
    for row in range(5):
        assert pickle.loads(pickle.dumps(saved[row:]))[0] == TOKENS[row]
    assert len(opened) == 1
    next(saved._origin.path.glob("words-*")).write_text("[]")
    with pytest.raises(ValueError, match="altered"):
        len(pickle.loads(pickle.dumps(saved)))


def test_a_path_that_leads_nowhere_or_elsewhere_fails_on_use_with_the_remedy(saved):
    path, data = saved._origin.path, pickle.dumps(saved)
    Corpus.from_texts(["other"]).save(path)
    with pytest.raises(ValueError, match=r"another Corpus.*to_memory"):
        len(pickle.loads(data))
    path.rename(path.with_name("moved"))
    stranded = pickle.loads(pickle.dumps(pickle.loads(data)))
    assert str(path) in repr(stranded)
    with pytest.raises(FileNotFoundError, match="to_memory"):
        TPDMiner().fit(stranded)


def test_a_corpus_whose_folder_is_gone_is_pickled_whole(saved):
    shutil.rmtree(saved._origin.path, ignore_errors=True)
    assert list(pickle.loads(pickle.dumps(saved))) == TOKENS


def test_a_relative_folder_is_found_from_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = Corpus.from_texts(TEXTS, dir="here")
    monkeypatch.chdir(tmp_path.parent)
    data = pickle.dumps(corpus)
    assert b"word1" not in data
    assert list(pickle.loads(data)) == TOKENS


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("version", 3, "upgrade"),
        ("words", ["one"], "outside its words"),
        ("ids", np.zeros(3, np.int32), "outside its tokens"),
        ("ids", np.full(54, -1, np.int32), "outside its words"),
        ("starts", np.zeros(12), "not a row of int64"),
        ("times", (np.arange(3, dtype=np.int64), None), "no time|entries for"),
    ],
)
def test_an_altered_pickle_is_refused(name, value, message):
    state = {**Corpus.from_texts(TEXTS).__getstate__(), name: value}
    with pytest.raises(ValueError, match=message):
        Corpus.__new__(Corpus).__setstate__(state)


@pytest.mark.parametrize("rows", [slice(-1), [0, 1, 2, 2], [2, 0, 1]])
@pytest.mark.parametrize("way", ["pickle", "save", "to_memory", "from_texts"])
def test_a_stored_slice_holds_nothing_of_other_rows(tmp_path, rows, way):
    eras = ["early", "soon", "late", "relapse"]
    part = Corpus.from_texts(
        ["a b", "b c", "c a", "zelda ill"],
        times=pd.Categorical(eras, ["early", "soon", "relapse", "late"], ordered=True),
        categories=["p", "q", "p", "oncology"],
    )[rows]
    if way == "save":
        copied = part.save(tmp_path)
        content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    else:
        make = {"to_memory": Corpus.to_memory, "from_texts": Corpus.from_texts}
        content = pickle.dumps(make[way](part) if way in make else part)
        copied = pickle.loads(content)
    assert [w for w in (b"zelda", b"relapse", b"oncology") if w in content] == []
    assert list(copied) == list(part)
    assert copied.times.tolist() == part.times.tolist()
    assert copied.categories.tolist() == part.categories.tolist()
    model = DynamicPriorEmbedding(2, min_count=1, max_iter=1, random_state=0)
    np.testing.assert_array_equal(
        model.fit_transform(copied), model.fit_transform(part)
    )
