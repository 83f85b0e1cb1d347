"""Memory limits, the remains of killed saves, warnings, and finding the source."""

import inspect
import os
import pickle
import subprocess
import sys
import threading

import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skprior
from skprior._runtime.atomic import replacing
from skprior._runtime.memory import cgroup_limits
from tests.estimators import two_topics

TEXTS, LABELS = two_topics(40)
# A thousand slices with their own vectors of ten thousand words need several GB.
HUGE_FIT = """
import skprior
X = [(" ".join(f"w{i * 10 + j}" for j in range(10)), i) for i in range(1000)]
skprior.DynamicPriorEmbedding(n_views=1, min_count=1, max_iter=1).fit(X)
"""


def run_python(script, *arguments):
    return subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )


def test_a_model_too_large_for_the_machine_is_refused(machine_memory):
    machine_memory(10**9)
    with pytest.raises(ValueError, match=r"this machine has 1\.0 GB.*time_bins"):
        exec(HUGE_FIT)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_model_too_large_for_the_process_is_refused(kind):
    limit = (
        "import psutil, resource, skprior\n"
        "limit = psutil.Process().memory_info().vms + 10**9\n"
        f"resource.setrlimit(resource.{kind}, (limit, limit))"
    )
    error = run_python(limit + HUGE_FIT).stderr.splitlines()[-1]
    assert error.startswith("ValueError")
    assert "ulimit" in error
    assert "time_bins" in error


V1, V2 = "memory.limit_in_bytes", "memory.max"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {V2: "500"}, [500]),
        ("0::/", {V2: "max"}, []),
        ("0::/a/b", {f"a/b/{V2}": "max", f"a/{V2}": "7", f"c/{V2}": "1"}, [7]),
        ("5:cpu:/x\n4:memory:/job:1\n0::/", {f"memory/{V1}": "9"}, [9]),
        ("4:memory,hugetlb:/a", {f"memory/a/{V1}": "3", f"memory/{V1}": "9"}, [3, 9]),
        (None, {}, []),
    ],
    ids=["container", "unlimited", "parent", "v1 container", "v1 job", "no cgroups"],
)
def test_limits_of_control_groups(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    if groups:
        files["proc/self/cgroup"] = groups
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(cgroup_limits(tmp_path)) == expected


def test_a_later_save_clears_the_remains_of_a_killed_one(tmp_path):
    path = tmp_path / "model"
    skprior.save(skprior.TPDMiner(theta0=1.5), path)
    run_python(
        "import os, sys, skprior; os.fsync = lambda _: os._exit(9);"
        "skprior.save(skprior.TPDMiner(), sys.argv[1])",
        path,
    )
    assert len(os.listdir(tmp_path)) == 2
    assert skprior.load(path).theta0 == 1.5
    skprior.save(skprior.TPDMiner(), path)
    assert os.listdir(tmp_path) == ["model"]


def test_a_save_leaves_running_saves_alone_wherever_they_run(tmp_path):
    recent, old = (tmp_path / f".skprior-partial-elsewhere-{n}" for n in (10**7, 1))
    recent.touch()
    old.touch()
    os.utime(old, (1e9, 1e9))
    with replacing(tmp_path / "slow") as file:
        skprior.save(skprior.TPDMiner(), tmp_path / "model")
        file.write(b"whole")
    assert (tmp_path / "slow").read_bytes() == b"whole"
    assert set(os.listdir(tmp_path)) == {recent.name, "model", "slow"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666])
def test_a_file_has_its_permissions_before_its_content(tmp_path, mode):
    path = tmp_path / "model"
    path.touch()
    path.chmod(mode)
    with replacing(path) as file:
        assert os.stat(file.name).st_mode & 0o777 == mode
    assert path.stat().st_mode & 0o777 == mode


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_private_corpus_stays_private_when_it_is_replaced(tmp_path):
    skprior.Corpus.from_texts(TEXTS, dir=tmp_path)
    for path in tmp_path.iterdir():
        path.chmod(0o600)
    skprior.Corpus.from_texts(["other words altogether"], dir=tmp_path)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_save_outlasts_a_reader_of_the_earlier_file(tmp_path):
    path = tmp_path / "model"
    skprior.save(skprior.TPDMiner(), path)
    with open(path, "rb") as reader:
        timer = threading.Timer(0.2, reader.close)
        timer.start()
        skprior.save(skprior.TPDMiner(theta0=1.5), path)
        timer.join()
    assert skprior.load(path).theta0 == 1.5


def pipeline(model, **options):
    return make_pipeline(model, LogisticRegression(), **options)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model, folder: model,
        lambda model, folder: pipeline(model, memory=str(folder)),
        lambda model, folder: GridSearchCV(pipeline(model), {}, cv=2),
        lambda model, folder: ColumnTransformer([("embed", model, 0)]),
    ],
    ids=["bare", "cached pipeline", "search", "columns"],
)
def test_a_warning_points_at_the_users_line(wrap, tmp_path):
    anchors = {"mood": {"positive": ["good", "absent"], "negative": ["bad"]}}
    model = wrap(
        skprior.PriorBernoulliEmbedding(4, anchors=anchors, max_iter=1), tmp_path
    )
    X = [[text] for text in TEXTS] if isinstance(model, ColumnTransformer) else TEXTS
    with pytest.warns(UserWarning, match="absent") as caught:
        line, _ = inspect.currentframe().f_lineno, model.fit(X, LABELS)
    assert {(warning.filename, warning.lineno) for warning in caught} == {
        (__file__, line)
    }


def test_a_cached_pipeline_keeps_the_order_of_the_anchors(tmp_path):
    axes = {
        "mood": {"positive": ["good"], "negative": ["bad"]},
        "light": {"positive": ["bright"], "negative": ["dark"]},
    }
    for anchors in [axes, dict(reversed(axes.items()))]:
        model = skprior.PriorBernoulliEmbedding(4, anchors=anchors, max_iter=1)
        cached = pipeline(model, memory=str(tmp_path)).fit(TEXTS, LABELS)
        assert cached[0].dimension_names_ == list(anchors)


@pytest.mark.parametrize("name", skprior.__all__)
def test_inspect_finds_the_source(name):
    found = getattr(skprior, name)
    keyword = "class" if isinstance(found, type) else "def"
    assert f"{keyword} {name}" in inspect.getsource(found)


@pytest.mark.parametrize("value", [skprior.load, skprior.Corpus.from_texts(["a"])])
def test_functions_and_corpora_are_pickled_under_public_names(value):
    assert b"skprior." not in pickle.dumps(value)
    assert repr(pickle.loads(pickle.dumps(value))) == repr(value)
