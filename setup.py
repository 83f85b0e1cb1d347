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
DEBUG = os.environ.get("SKPRIOR_DEBUG") == "1"
SANITIZE = os.environ.get("SKPRIOR_SANITIZE")


def make_extension(source: Path) -> Extension:
    sources, headers = [source], [NATIVE / "kernels.h"]
    if source == NATIVE / "dispatch.pyx":
        # Each variant names its own instruction set, so none needs a flag.
        sources += sorted(NATIVE.glob("variants/*.c"))
        headers = sorted(NATIVE.rglob("*.h"))
    return Extension(
        ".".join(source.with_suffix("").parts),
        [path.as_posix() for path in sources],
        depends=[path.as_posix() for path in headers],
        include_dirs=[NATIVE.as_posix()],
    )


class BuildWithFlags(build_ext):
    """Chooses flags once the compiler is known. MSVC's defaults need none."""

    def build_extensions(self) -> None:
        if self.compiler.compiler_type != "msvc":
            compile_args, link_args = ["-O3", "-g0", "-fno-math-errno"], []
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
                extension.extra_compile_args = compile_args
                extension.extra_link_args = link_args
        super().build_extensions()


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
    cmdclass={"build_ext": BuildWithFlags},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
