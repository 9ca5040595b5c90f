"""Commands, each timed from the start of its process to its exit."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.commands import timed
from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import WrongResult, expect
from benchmarks.harness.settings import Settings

STARTUP_TARGET = 150.0  # ms
STARTS_IN_A_RUN = 3
REAL_SCENERY = "maszyna/scenery/linia053-misja5.scm"
REAL_COUNTS = {"track": 1288, "traction": 1026, "models": 77}  # by the game's own tokenizer


def startup(settings: Settings) -> Iterator[Figure]:
    for name, seconds in medians(_starts(settings)).items():
        yield Figure(f"loaderd {name}", seconds * 1000, "ms", at_most=STARTUP_TARGET)


def _starts(settings: Settings) -> Samples:
    with tempfile.TemporaryDirectory() as root, serving(settings.loaderd, Path(root)) as daemon:
        calls = [
            (["--help"], ["serve", "bake", "load", "status"]),
            (["status", "--socket", daemon.address], [f"process {daemon.process.pid},", Path(root).name]),
        ]
        for arguments, words in calls * settings.runs * STARTS_IN_A_RUN:
            seconds, output = timed(settings.loaderd, *arguments)
            if not all(word in output for word in words):
                raise WrongResult(f"`{arguments[0]}` printed {output!r}, expected {words} in it")
            yield arguments[0], seconds


def real(settings: Settings) -> Iterator[Figure]:
    for name, seconds in medians(_real_loads(settings)).items():
        yield Figure(f"loaderd load, {name}", seconds * 1000, "ms", note=Path(REAL_SCENERY).name)


def _real_loads(settings: Settings) -> Samples:
    """No daemon runs, so the command starts its own. Twins go to a temporary folder."""
    scenery = settings.real_file(REAL_SCENERY)
    for _ in range(settings.runs):
        with tempfile.TemporaryDirectory() as cache:
            for name in ("cold", "warm"):
                seconds, output = timed(settings.loaderd, "load", scenery, "--cache-dir", cache)
                rows = re.findall(r"^ *([\d,]+)  (\w+)$", output, re.MULTILINE)
                counts = {kind: int(count.replace(",", "")) for count, kind in rows}
                expect("counts", {kind: counts.get(kind) for kind in REAL_COUNTS}, REAL_COUNTS)
                yield name, seconds
