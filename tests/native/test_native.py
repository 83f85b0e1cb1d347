import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skprior._native import dispatch
from skprior._native.arrays import pad, unpad_in_place
from skprior._native.dispatch import add_pooled
from skprior._native.sampling import alias_table, keep_probabilities


@pytest.mark.parametrize("n_columns", [1, 7, 16, 100])
def test_pooling_is_a_weighted_sum(simd, n_columns):
    rng = np.random.default_rng(n_columns)
    vectors = rng.normal(size=(9, n_columns)).astype(np.float32)
    offsets = np.cumsum([0, 0, 1, 4, 0, 7, 30, 0], dtype=np.int64)
    rows = rng.integers(9, size=offsets[-1], dtype=np.int32)
    weights = rng.random(len(rows), dtype=np.float32)
    out = np.ones((len(offsets) - 1, n_columns), dtype=np.float32)
    add_pooled(out, vectors, rows, weights, offsets)
    for row, part in zip(out, map(slice, offsets, offsets[1:]), strict=True):
        assert_allclose(row, 1 + weights[part] @ vectors[rows[part]], atol=1e-5)


@pytest.mark.parametrize("n", [1, 2, 17, 1000])
def test_alias_table_encodes_the_distribution(n):
    probabilities = np.random.default_rng(n).dirichlet(np.full(n, 0.3))
    thresholds, aliases = alias_table(probabilities).T
    own = thresholds / 2**32
    assert_allclose(
        (own + np.bincount(aliases, 1 - own, n)) / n, probabilities, atol=1e-9
    )


def test_subsampling_is_word2vecs():
    gensim = pytest.importorskip("gensim")
    counts = {"a": 9000, "b": 700, "c": 30, "d": 5}
    model = gensim.models.Word2Vec(sample=1e-3)
    model.build_vocab_from_freq(counts)
    expected = [model.wv.get_vecattr(word, "sample_int") / 2**32 for word in counts]
    assert_allclose(
        keep_probabilities(np.array([*counts.values()]), 1e-3), expected, 1e-6
    )


@pytest.mark.parametrize("shape", [(1, 1), (5000, 3), (9000, 100), (3, 16)])
def test_padding_round_trip(simd, shape):
    rows = np.random.default_rng(0).random(shape, dtype=np.float32)
    padded = pad(rows)
    assert padded.ctypes.data % 64 == 0
    assert_array_equal(unpad_in_place(padded, shape[1]), rows)


def test_the_environment_chooses_the_variant():
    script = "from skprior._native import dispatch; print(dispatch.active_variant())"
    environment = {**os.environ, "SKPRIOR_SIMD": "portable"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert output.split() == [b"portable"]
    with pytest.raises(ValueError, match=r"SKPRIOR_SIMD.*portable"):
        dispatch.use_variant("mmx")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/cpuinfo")
def test_detection_agrees_with_the_operating_system():
    with open("/proc/cpuinfo") as file:
        flags = set(file.read().split())
    needs = {"avx2": {"avx2", "fma"}, "avx512": {"avx512f"}, "neon": {"asimd"}}
    expected = ["portable", *(name for name in needs if needs[name] <= flags)]
    assert dispatch.supported_variants() == expected
