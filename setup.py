"""Builds the extensions. Everything else about the package is in pyproject.toml."""

import gc
import os
import runpy
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/waycount")
WRITTEN = Path("build/written")
SHARED = "waycount._base.memory_views"  # Cython's own support code, built once for all the modules
INSTRUCTION_SETS = ("avx512", "avx2", "neon", "portable")
# instruction set: (flags for GCC and Clang, flags for MSVC)
X86_FLAGS = {
    "avx2": (["-mavx2", "-mfma"], ["/arch:AVX2"]),
    "avx512": (["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mfma"], ["/arch:AVX512"]),
}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": bool(os.environ.get("WAYCOUNT_BOUNDSCHECK")),
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
    "autotestdict": False,
    "freethreading_compatible": True,
}


def instruction_sets() -> list[str]:
    """Name the back ends to build. The target decides, not the machine that builds."""
    target = sysconfig.get_platform().lower()
    if sys.byteorder != "little" or sys.maxsize < 2**32:
        raise SystemExit("waycount needs a 64-bit little-endian Python")
    if target.endswith("universal2"):
        import platform

        # python.org's builds for macOS: compile for one architecture, as the kernels differ.
        os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
        target = os.environ["ARCHFLAGS"].strip()
    if target.endswith(("x86_64", "amd64")):
        return ["avx512", "avx2", "portable"]
    return ["neon", "portable"] if target.endswith(("aarch64", "arm64")) else ["portable"]


def instruction_set_of(name: str) -> str | None:
    """A module that is built once for each instruction set ends in its name."""
    ending = name.rpartition("_")[2]
    return ending if ending in INSTRUCTION_SETS else None


def extension(source: Path) -> Extension:
    target = instruction_set_of(source.stem)
    return Extension(
        ".".join(source.relative_to("src").with_suffix("").parts),
        [str(source)],
        include_dirs=[str(PACKAGE)],
        depends=[
            str(header) for header in PACKAGE.glob("*/*.h" if target or source.parent.name == "_grids" else "_base/*.h")
        ],
        define_macros=[(f"WAYCOUNT_{target.upper()}", None)] if target else [],
    )


def extensions() -> list[Extension]:
    """Every module that the target needs."""
    wanted = [*instruction_sets(), None]
    sources = [path for path in sorted(PACKAGE.rglob("*.pyx")) if instruction_set_of(path.stem) in wanted]
    sources.sort(key=lambda path: wanted.index(instruction_set_of(path.stem)))  # the slowest to compile go first
    return [*map(extension, sources), Extension(SHARED, [str(WRITTEN / "memory_views.c")])]


def write_c(modules: list[Extension]) -> None:
    """Put C in place of each module's Cython. Only a build needs it, though pip runs this file three times."""
    runpy.run_path("scripts/write_kernels.py")["write_kernels"](PACKAGE / "_counting/shapes.py", WRITTEN / "shaped.pxi")
    gc.set_threshold(1_000_000)  # Cython would spend a quarter of its time looking for garbage
    written = cythonize(
        modules,
        shared_utility_qualified_name=SHARED,
        build_dir="build/cython",
        include_path=["src", str(WRITTEN)],
        compiler_directives=DIRECTIVES,
        nthreads=os.cpu_count() if sys.platform == "linux" and sys.version_info < (3, 14) else 0,
    )
    by_name = {module.name: module for module in written}
    for module in modules:
        vars(module).update(vars(by_name[module.name]))


def add_flags(kernel: Extension, msvc: bool) -> None:
    """Add the flags that depend on the compiler. scripts/cross_build.py calls this too."""
    # CFLAGS replaces Python's own flags, so -O3 can't be left to those. Kernels read one buffer both as vectors and
    # as single lanes, which strict aliasing allows only for the vector types of x86.
    like_gcc = ["-O3", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-trapping-math"]
    kernel.extra_compile_args += ["/O2"] if msvc else like_gcc
    # The hot loops are written as small functions, which must melt into their callers.
    always = "__forceinline" if msvc else "inline __attribute__((always_inline, unused))"
    kernel.define_macros.append(("CYTHON_INLINE", always))
    if not msvc and "-g" not in os.environ.get("CFLAGS", "").split():
        kernel.extra_compile_args.append("-g0")
    if not msvc and kernel.name.rpartition(".")[2].startswith("sweep"):
        # GCC would pack a kernel's pointers into vector registers, which it is short of.
        kernel.extra_compile_args.append("-fno-tree-slp-vectorize")
    kernel.extra_compile_args += X86_FLAGS.get(instruction_set_of(kernel.name), ([], []))[msvc]


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        write_c(self.extensions)
        for kernel in self.extensions:
            add_flags(kernel, msvc=self.compiler.compiler_type == "msvc")
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        ext_modules=extensions(),
        long_description=runpy.run_path("scripts/index_readme.py")["index_readme"](
            Path("README.md").read_text("utf-8")
        ),
        long_description_content_type="text/markdown",
        cmdclass={"build_ext": BuildKernels},
    )
