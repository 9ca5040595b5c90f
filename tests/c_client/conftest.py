import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.c_client.mirror import Mirror
from tests.support import REPOSITORY

SOURCES = REPOSITORY / "clients/c"
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
WARNINGS = "-Wall -Wextra -Wpedantic -Wshadow -Werror"
LANGUAGES = {"c": ("gcc", "-std=c99"), "c++": ("g++", "-x c++ -std=c++11")}


def msgpack_flags():
    if all(map(shutil.which, ("gcc", "g++", "make", "pkg-config"))):
        for name in ("msgpack-c", "msgpack"):
            found = subprocess.run(["pkg-config", "--cflags", "--libs", name], capture_output=True, text=True)
            if found.returncode == 0:
                return found.stdout.split()
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up("the C client needs the packages in .ci/packages/c-client.txt")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Return a function that gives the folder with the library and the example in one language."""
    msgpack_flags()
    root = tmp_path_factory.mktemp("c-client")

    def build(language):
        compiler, standard = LANGUAGES[language]
        flags = [f"CC={compiler}", f"CFLAGS={standard} -g {WARNINGS} {SANITIZERS}", f"LDFLAGS={SANITIZERS}"]
        subprocess.run(["make", "-s", "-C", SOURCES, f"BUILD={root / language}", *flags], check=True)
        return root / language

    return build


@pytest.fixture(scope="session")
def mirror_program(built):
    """It is C++ on the library built as C, which is how most engines will have it."""
    folder = built("c")
    flags = f"-std=c++11 -g {WARNINGS} {SANITIZERS}".split()
    inputs = [Path(__file__).with_name("mirror.c"), folder / "libloaderd.a", *msgpack_flags()]
    subprocess.run(["g++", *flags, "-I", SOURCES, "-o", folder / "mirror", *inputs], check=True)
    return folder / "mirror"


@pytest.fixture
def mirror(mirror_program):
    with ExitStack() as running:
        yield lambda path, **settings: running.enter_context(Mirror(mirror_program, path, **settings))
