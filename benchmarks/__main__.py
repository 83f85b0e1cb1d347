"""Time skprior beside the fastest mode of every peer: python -m benchmarks

gensim's speed depends on the kernel that OpenBLAS chooses when it loads, so a short
trial finds the best, and each benchmark then runs in a process that is given it.
"""

import argparse
import subprocess
import sys

from benchmarks._blas import fastest_blas_kernel, with_blas_kernel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--share", default="1", help="the share of the reviews for the document models"
    )
    options = parser.parse_args()
    environment = with_blas_kernel(fastest_blas_kernel())
    for name, *arguments in [
        ["defaults"],
        ["embedding_speed", "--parts", "text", "views", "slices", "peers"],
        ["document_speed", "--share", options.share],
        ["patterns", "speed"],
    ]:
        command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
        if status := subprocess.call(command, env=environment):
            raise SystemExit(status)


if __name__ == "__main__":
    main()
