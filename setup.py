"""Build the Cython extensions. Everything else is declared in pyproject.toml.

SKPRIOR_DEBUG=1 turns on bounds checks. SKPRIOR_SANITIZE=address (or any other
value of the compiler's -fsanitize) adds that sanitizer.
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("skprior")
NATIVE = PACKAGE / "_native"
DEBUG = os.environ.get("SKPRIOR_DEBUG") == "1"
SANITIZE = os.environ.get("SKPRIOR_SANITIZE")


def make_extension(source: Path) -> Extension:
    sources, headers = [source], [NATIVE / "kernels.h"]
    if source == NATIVE / "dispatch.pyx":
        # Each variant names its own instruction set, so none needs a flag.
        sources += sorted(NATIVE.glob("variants/*.c"))
        headers = sorted(NATIVE.rglob("*.h"))
    compile_args = [] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno"]
    link_args = []
    if SANITIZE:
        link_args = [f"-fsanitize={SANITIZE}"]
        compile_args += [*link_args, "-O1", "-g", "-fno-omit-frame-pointer"]
    return Extension(
        ".".join(source.with_suffix("").parts),
        [path.as_posix() for path in sources],
        depends=[path.as_posix() for path in headers],
        include_dirs=[NATIVE.as_posix()],
        extra_compile_args=compile_args,
        extra_link_args=link_args,
    )


setup(
    ext_modules=cythonize(
        [make_extension(source) for source in sorted(PACKAGE.rglob("*.pyx"))],
        build_dir="build/checked" if DEBUG else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": DEBUG,
            "initializedcheck": DEBUG,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
