"""Installs the checkout into the newest Python that conda-forge has, and runs tests there.

usage: newest.py [ARGUMENTS OF PYTEST]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pythons import fetch

REPOSITORY = Path(__file__).resolve().parents[1]
FOR_TESTS = ["hypothesis", "msgpack", "pytest", "pytest-asyncio", "pytest-xdist"]
TESTS = [
    "tests/system",
    "tests/test_cases.py",
    "tests/daemon/test_client.py",
    "tests/daemon/test_following.py",
]


def run(python: str, *arguments: str) -> None:
    env = {**os.environ, "PYTHONPATH": "", "PYTHONSAFEPATH": "1"}
    if status := subprocess.run([python, *arguments], cwd=REPOSITORY, env=env).returncode:
        sys.exit(status)


with TemporaryDirectory(prefix="loaderd-") as name:
    fetch(">=3.14", Path(name))
    run(python := f"{name}/bin/python", "--version")
    run(python, "-m", "pip", "install", "--quiet", "--quiet", "--no-compile", ".", *FOR_TESTS)
    # The checkout comes after the installation on the path, for the sake of `tests`.
    (next(Path(name).glob("lib/python3.*/site-packages")) / "checkout.pth").write_text(f"{REPOSITORY}\n")
    run(python, "-m", "pytest", "-q", "-o", "pythonpath=", "--numprocesses", "auto", *(sys.argv[1:] or TESTS))
