"""Builds the Cython modules, and puts the example into wheels. All else is declared in pyproject.toml."""

import gc
import os
import shutil
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# Fused multiply-adds would make positions differ in their last bit from one processor to another.
FLAGS = ["-O2", "-g0", "-ffp-contract=off", "-Wno-unused-function"]
MSVC_FLAGS = ["/fp:precise", "/FIloaderd/system/windows/msvc.h"]
DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,  # Cython's own function type would be compiled into every module.
    "show_performance_hints": False,
}
NOT_THE_EXAMPLE = shutil.ignore_patterns("artwork", "__pycache__", "*.?b", "*.???b", "*.truckb")  # and twins


class BuildModules(build_ext):
    def build_extensions(self):
        for extension in self.extensions:
            extension.extra_compile_args = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else FLAGS
        if self.get_ext_filename("any").endswith(".pyd"):
            self.extensions = [extension for extension in self.extensions if ".posix." not in extension.name]
        # The largest go first, so that the cores finish together.
        self.extensions.sort(key=lambda extension: -os.path.getsize(extension.sources[0]))
        super().build_extensions()


class BuildWithExample(build_py):
    def run(self):
        super().run()
        if not self.editable_mode:
            target = Path(self.build_lib, "loaderd/examples")
            shutil.copytree("examples", target, ignore=NOT_THE_EXAMPLE, dirs_exist_ok=True)


def modules():
    if os.environ.get("LOADERD_SKIP_MODULES"):  # The Makefile builds them while pip installs the rest.
        return []
    from Cython.Build import cythonize

    gc.disable()  # Collecting takes nearly a third of Cython's time.
    return cythonize(
        [Extension("*", ["loaderd/**/*.pyx"], include_dirs=["."])],
        build_dir="build/cython",
        nthreads=os.cpu_count(),
        compiler_directives=DIRECTIVES,
        quiet=True,
    )


if __name__ == "__main__":  # Where processes are spawned, each of Cython's imports this file.
    setup(
        ext_modules=modules(),
        cmdclass={"build_ext": BuildModules, "build_py": BuildWithExample},
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
