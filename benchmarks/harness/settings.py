"""What a run is told by its flags, and what it must not be told by the user's environment."""

import argparse
import math
import os
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness.outcomes import Skipped

REPOSITORY = Path(__file__).parents[2]


@dataclass(frozen=True)
class Settings:
    scale: float = 1.0
    runs: int = 3
    work: Path = REPOSITORY / "build/benchmarks"
    loaderd: str = os.path.join(sysconfig.get_path("scripts"), "loaderd")
    corpus: Path | None = None
    against: str | None = None
    only: Sequence[str] = ()

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))

    def real_file(self, name: str) -> Path:
        if self.corpus is None:
            raise Skipped(f"needs --corpus, a folder that holds {name}")
        if not (path := self.corpus / name).is_file():
            raise Skipped(f"{path} does not exist")
        return path.resolve()


def positive(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise ValueError(text)
    return value


def count(text: str) -> int:
    if (value := int(text)) < 1:
        raise ValueError(text)
    return value


def add_common_flags(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--scale", type=positive, default=Settings.scale, help="multiplies every size (default: 1)")
    flag("--runs", type=count, default=Settings.runs, help="samples for each median (default: 3)")
    flag("--work", type=Path, default=Settings.work, help="keeps the worlds (default: build/benchmarks)")
    flag("--loaderd", default=Settings.loaderd, help="the command under test (default: this Python's)")


@contextmanager
def private_environment() -> Iterator[None]:
    """Keep loaderd away from the user's own daemon, config and cache."""
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "empty.toml")
        config.touch()
        variables = {name: value for name, value in os.environ.items() if not name.startswith("LOADERD_")}
        variables.update(LOADERD_CONFIG=str(config), XDG_CACHE_HOME=home, XDG_RUNTIME_DIR=home)
        with patch.dict(os.environ, variables, clear=True):
            yield
