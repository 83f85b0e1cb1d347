"""Find the OpenBLAS kernel with which gensim is fastest; it is fixed at loading."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks._data import load_imdb, token_lists, write_tokens
from skprior._native import dispatch

BLAS_KERNELS = {"avx2": ["Sandybridge", "Haswell", "Zen"], "avx512": ["SkylakeX"]}
TRIAL = """
import sys
from gensim.models import Word2Vec
settings = {"corpus_file": sys.argv[1], "negative": 20, "epochs": 2, "workers": 1}
print(min(Word2Vec(**settings).total_train_time for _ in range(2)))
"""


def with_blas_kernel(kernel: str | None) -> dict[str, str]:
    return {**os.environ, **({"OPENBLAS_CORETYPE": kernel} if kernel else {})}


def fastest_blas_kernel() -> str | None:
    variants = dispatch.supported_variants()
    kernels = [kernel for name in variants for kernel in BLAS_KERNELS.get(name, [])]
    with tempfile.TemporaryDirectory() as folder:
        sample = token_lists(load_imdb("train")[0][::25])
        path = write_tokens(sample, Path(folder, "sample.txt"))
        command = [sys.executable, "-c", TRIAL, str(path)]
        seconds = {
            kernel: float(
                subprocess.check_output(command, env=with_blas_kernel(kernel))
            )
            for kernel in kernels
        }
    print("gensim's seconds in a trial of BLAS kernels:", seconds, flush=True)
    return min(seconds, key=seconds.__getitem__, default=None)
