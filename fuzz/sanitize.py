"""Builds a copy of loaderd under the address sanitizer, and runs `fuzz.seeded` on it with the same arguments.

It needs only what the ordinary build does, and compiles the C files that that build generated.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
GENERATED, COPY = REPOSITORY / "build/cython", REPOSITORY / "build/sanitized"
SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
COMPILER = ["gcc", "-fsanitize=address", "-shared", "-fPIC", "-fwrapv", "-ffp-contract=off", "-g1", "-w"]
# The build costs more than the pass: no optimising, no unused functions, and checks as calls.
COMPILER += ["-O0", "-ftoplevel-reorder", "--param=asan-instrumentation-with-call-threshold=0"]
COMPILER += [f"-I{sysconfig.get_path('include')}", f"-I{REPOSITORY}", *shlex.split(os.getenv("CFLAGS", ""))]
ENVIRONMENT = {
    "PYTHONPATH": f"{COPY}:{REPOSITORY}",
    "PYTHONHASHSEED": "0",
    "PYTHONMALLOC": "malloc",  # Python's own allocator hides its objects' ends from the sanitizer.
    # Python never frees everything, so leaks are not looked for.
    "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=2:quarantine_size_mb=64:allocator_may_return_null=1",
}


def compile_module(name):
    source, module = GENERATED / f"{name}.c", COPY / f"{name}{SUFFIX}"
    if not module.exists() or module.stat().st_mtime < source.stat().st_mtime:
        subprocess.run([*COMPILER, source, "-o", module], check=True)


def build():
    # Whatever setup.py is asked, it first brings the C files up to date.
    subprocess.run(
        [sys.executable, "setup.py", "--name"], cwd=REPOSITORY, check=True, stdout=subprocess.DEVNULL
    )
    names = [path.relative_to(REPOSITORY).with_suffix("") for path in REPOSITORY.glob("loaderd/**/*.pyx")]
    for old in {*COPY.rglob("*.py"), *COPY.rglob("*.so")} - {COPY / f"{name}{SUFFIX}" for name in names}:
        old.unlink()
    ignore = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(REPOSITORY / "loaderd", COPY / "loaderd", ignore=ignore, dirs_exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_module, names))


def main(*arguments):
    build()
    # The sanitizer wraps C++'s `throw`, so it must find that library when it starts.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so.6")
    ]
    environment = {**os.environ, **ENVIRONMENT, "LD_PRELOAD": " ".join(libraries)}
    return subprocess.call([sys.executable, "-m", "fuzz.seeded", *arguments], cwd=COPY, env=environment)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
