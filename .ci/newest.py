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

with TemporaryDirectory(prefix="loaderd-") as name:
    fetch(">=3.14", Path(name))
    python, libraries = f"{name}/bin/python", next(Path(name).glob("lib/python3.*/site-packages"))
    # The checkout comes after the installation on the path, for the sake of `tests`.
    (libraries / "checkout.pth").write_text(f"{REPOSITORY}\n")
    for arguments in (
        ["--version"],
        ["-m", "pip", "install", "--quiet", "--no-compile", ".", *FOR_TESTS],
        ["-m", "pytest", "-q", "-o", "pythonpath=", "--numprocesses", "auto", *(sys.argv[1:] or TESTS)],
    ):
        env = {**os.environ, "PYTHONPATH": "", "PYTHONSAFEPATH": "1"}
        if status := subprocess.run([python, *arguments], cwd=REPOSITORY, env=env).returncode:
            sys.exit(status)
