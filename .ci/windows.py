"""Builds the Windows wheel with MinGW, and tests it under Wine. All but the wheel stays in build/windows.

usage: windows.py wheel | test [ARGUMENTS OF PYTEST]
"""

import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from pythons import fetch

REPOSITORY = Path(__file__).resolve().parents[1]
FOLDER = REPOSITORY / "build/windows"
PYTHON = FOLDER / "python"
LIBRARIES = PYTHON / "Lib/site-packages"
VERSION, TAG, LIBRARY = "3.12", "cp312", "python312"
COMPILER = "x86_64-w64-mingw32-gcc"
FOR_TESTS = ["colorama", "hypothesis", "msgpack", "pytest", "pytest-lsp", "trimesh"]
TESTS = [
    "tests/system",
    "tests/maszyna/test_corpus.py",
    "tests/msts/test_real_routes.py",
    "tests/lsp/test_sceneries.py",
]
WINE = {
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b",
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Scripts;Z:{PYTHON}/Library/bin".replace("/", "\\"),
    "LC_ALL": "C.UTF-8",
    "PYTHONPATH": "",
    "PYTHONSAFEPATH": "1",  # The wheel is under test, and not the checkout.
}

# Faults of Wine 8: it lacks ProcessPrng, which modules in Rust need, and CopyFile2, and WMI crashes it.
# Its C library lacks functions that numpy needs, so `WINE` puts Microsoft's first.
PROCESS_PRNG = """
int SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size) {
    return (unsigned char)SystemFunction036(data, size);
}
"""
AT_START = "import _winapi, sys; sys.modules['_wmi'] = None; vars(_winapi).pop('CopyFile2', None)\n"


def run(*command: object, env: dict[str, str] | None = None, input: str = "") -> None:
    """Show a step's output only if it fails."""
    words, settings = list(map(str, command)), {**os.environ, **(env or {})}
    done = subprocess.run(words, cwd=REPOSITORY, env=settings, input=input.encode(), capture_output=True)
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace")
        sys.exit(f"{output}\nfailed with status {done.returncode}: {' '.join(words)}")


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        packages = (REPOSITORY / ".ci/packages/windows.txt").read_text().split()
        sys.exit(f"{' and '.join(missing)} not found. On Debian: apt-get install {' '.join(packages)}")


def build_wheel() -> Path:
    require(COMPILER)
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (PYTHON / "python.exe").exists():
        print(f"Fetching Python {VERSION} for Windows", flush=True)
        fetch(f"{VERSION}.*", PYTHON, "win-64")
    print("Building the Windows wheel", flush=True)
    for old in (FOLDER / "lib").rglob("*"):  # Only the compiled modules are worth keeping.
        if old.is_file() and old.suffix != ".pyd":
            old.unlink()
    (FOLDER / "setup.cfg").write_text(
        f"[build]\nbuild_base = {FOLDER}\nbuild_lib = {FOLDER}/lib\n"
        f"[build_ext]\ninclude_dirs = {PYTHON}/include\nlibrary_dirs = {PYTHON}\nlibraries = {LIBRARY}\n"
        "[bdist_wheel]\nplat_name = win_amd64\n"
    )
    cross = {
        "CC": COMPILER,
        "CFLAGS": "-DNDEBUG -fwrapv",
        "LDSHARED": f"{COMPILER} -shared -static-libgcc -s",
        "SETUPTOOLS_EXT_SUFFIX": f".{TAG}-win_amd64.pyd",
        "DIST_EXTRA_CONFIG": str(FOLDER / "setup.cfg"),
    }
    shutil.rmtree(built := FOLDER / "dist", ignore_errors=True)
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir", built, env=cross)
    tags = f"--python-tag={TAG}", f"--abi-tag={TAG}"
    run(sys.executable, "-m", "wheel", "tags", "--remove", *tags, *built.iterdir())
    (REPOSITORY / "dist").mkdir(exist_ok=True)
    return Path(shutil.copy(*built.iterdir(), REPOSITORY / "dist"))


@contextmanager
def wine_running() -> Iterator[None]:
    """Its prefix holds a link to `/`, so it is made anew each time, outside the checkout."""
    print("Starting Wine", flush=True)
    library = PYTHON / "bcryptprimitives.dll"
    run(COMPILER, "-shared", "-x", "c", "-", "-o", library, "-ladvapi32", input=PROCESS_PRNG)
    (LIBRARIES / "wine.pth").write_text(AT_START)
    with TemporaryDirectory(prefix="loaderd-wine-") as prefix:
        WINE["WINEPREFIX"] = prefix
        quiet = {"env": {**os.environ, **WINE}, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        try:  # Its services start first, or they would hold the first step's pipes open.
            subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
            subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, **quiet)
            yield
        finally:
            subprocess.run(["wineserver", "--kill"], **quiet)  # only that of this prefix
            subprocess.run(["wineserver", "--wait"], **quiet)


def install(wheel: Path) -> None:
    """This machine's pip fetches the libraries. That of Windows installs the wheel, and misses none."""
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needs = map(Requirement, [*project["dependencies"], *extras["play"], *FOR_TESTS])
    wanted = [
        f"{need.name}{need.specifier}"
        for need in needs
        if not need.marker or need.marker.evaluate({"sys_platform": "win32"})
    ]
    print("Installing the wheel", flush=True)
    if not (listed := PYTHON / "libraries.txt").exists() or listed.read_text().split() != wanted:
        foreign = "--platform=win_amd64", f"--python-version={VERSION}", "--only-binary=:all:"
        target = "--no-compile", "--upgrade", f"--target={LIBRARIES}"
        run(sys.executable, "-m", "pip", "install", *foreign, *target, *wanted)
        listed.write_text("\n".join(wanted))
    for old in LIBRARIES.glob("loaderd*"):
        shutil.rmtree(old)
    run(
        "wine",
        PYTHON / "python.exe",
        "-m",
        "pip",
        "--isolated",
        "install",
        "--no-index",
        "--no-compile",
        f"Z:{wheel}",
        env=WINE,
    )
    # The checkout comes after the wheel on the path, for the sake of `tests` and `benchmarks`.
    (LIBRARIES / "wine.pth").write_text(f"{AT_START}Z:{REPOSITORY}\n")


def build_c_client() -> None:
    """Debian has no msgpack-c for MinGW, so only the part that differs between systems is linked and run."""
    sources, strict = REPOSITORY / "clients/c", ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    run(COMPILER, *strict, "-fsyntax-only", "-idirafter", "/usr/include", *sources.glob("loaderd*.c"))
    relay = sources / "loaderd_system.c", "tests/system/relay.c"
    run(COMPILER, *strict, "-I", sources, *relay, "-o", PYTHON / "relay.exe")


def test(arguments: list[str]) -> int:
    require("wine")
    wheel = build_wheel()
    build_c_client()
    command = [
        "wine",
        str(PYTHON / "python.exe"),
        "-m",
        "pytest",
        "-o",
        "pythonpath=",
        "-q",
        *(arguments or TESTS),
    ]
    with wine_running():
        install(wheel)
        # Python cannot start under Wine with a file for a standard stream, so all three are pipes.
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=REPOSITORY, env={**os.environ, **WINE}, **streams) as tests:
            for line in tests.stdout:
                print(line.decode(errors="replace").rstrip(), flush=True)
        return tests.returncode


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["wheel"]:
            print(build_wheel().relative_to(REPOSITORY))
        case ["test", *arguments]:
            sys.exit(test(arguments))
        case _:
            sys.exit(__doc__)
