"""Build the Cython extensions. Everything else is declared in pyproject.toml.

SKPRIOR_DEBUG=1 turns on bounds checks. SKPRIOR_SANITIZE=address (or any other
value of the compiler's -fsanitize) adds that sanitizer.
"""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("skprior")
NATIVE = PACKAGE / "_native"
DISPATCH = NATIVE / "dispatch.pyx"
# Cython's support code, chiefly memoryviews, is compiled once for all extensions.
SHARED = "skprior._native._cython"
DEBUG = os.environ.get("SKPRIOR_DEBUG") == "1"
SANITIZE = os.environ.get("SKPRIOR_SANITIZE")
N_PROCESSES = min(os.cpu_count() or 1, 8)


def make_extension(source: Path) -> Extension:
    sources = [source]
    headers = {NATIVE / "kernels.h", *NATIVE.glob("*_types.h")}
    if source == DISPATCH:
        # Each variant names its own instruction set, so none needs a flag.
        sources += sorted(NATIVE.glob("variants/*.c"))
    return Extension(
        ".".join(source.with_suffix("").parts),
        [path.as_posix() for path in sources],
        depends=sorted(p.as_posix() for p in {*headers, *source.parent.glob("*.h")}),
        include_dirs=[NATIVE.as_posix()],
    )


class BuildWithFlags(build_ext):
    """Chooses flags once the compiler is known. MSVC's defaults need none."""

    def build_extensions(self) -> None:
        if self.compiler.compiler_type != "msvc":
            compile_args, link_args = ["-g0", "-fno-math-errno"], []
            command = " ".join(
                [self.compiler.compiler_type, *self.compiler.compiler_so]
            )
            if "mingw" in command and "clang" not in command:
                # GCC spills AVX registers with aligned moves, but cannot align the
                # stack for them on Windows (its bug 54412).
                compile_args.append("-Wa,-muse-unaligned-vector-move")
            if SANITIZE:
                link_args = [f"-fsanitize={SANITIZE}"]
                compile_args += [*link_args, "-O1", "-g", "-fno-omit-frame-pointer"]
            for extension in self.extensions:
                # No inner loop runs in the shared module.
                level = "-O1" if extension.name == SHARED else "-O3"
                extension.extra_compile_args = [level, *compile_args]
                extension.extra_link_args = link_args
        super().build_extensions()


# Where processes are spawned, Cython's workers import this file.
if __name__ == "__main__":
    # The longest builds start first, so that the cores finish together.
    first, *others = sorted(PACKAGE.rglob("*.pyx"), key=lambda p: (p != DISPATCH, p))
    shared = Extension(SHARED, [SHARED.replace(".", "/") + ".c"])
    setup(
        ext_modules=cythonize(
            [make_extension(first), shared, *map(make_extension, others)],
            build_dir="build/checked" if DEBUG else "build/cython",
            nthreads=N_PROCESSES,
            shared_utility_qualified_name=SHARED,
            compiler_directives={
                "language_level": 3,
                "auto_pickle": False,
                "binding": False,
                "boundscheck": DEBUG,
                "initializedcheck": DEBUG,
                "wraparound": False,
                "cdivision": True,
            },
        ),
        cmdclass={"build_ext": BuildWithFlags},
        options={"build_ext": {"parallel": N_PROCESSES}},
    )
