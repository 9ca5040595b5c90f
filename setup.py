"""Builds the Cython modules. Everything else is declared in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-adds would make positions differ in their last bit from one processor to another.
FLAGS = ["-O2", "-g0", "-ffp-contract=off", "-Wno-unused-function"]
DIRECTIVES = {"language_level": 3, "cdivision": True, "auto_pickle": False, "show_performance_hints": False}

setup(
    ext_modules=cythonize(
        [Extension("*", ["loaderd/**/*.pyx"], include_dirs=["."], extra_compile_args=FLAGS)],
        build_dir="build/cython",
        nthreads=os.cpu_count(),
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
