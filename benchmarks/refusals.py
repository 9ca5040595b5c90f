"""Input far past a limit, which must be refused quickly and in little memory."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness.figures import Figure, medians
from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.settings import Settings

MAX_SECONDS = 5.0
MAX_MIB = 1024

MODEL = "node -1 0 none model 0 0 0 0 a.t3d none endmodel\n"
EVENT = "event e multiple 0 none a b endevent\n"
WHEEL = "1, 1, {rays}, 0, 1, 9999, 1, 1, 2, 1, 1, 1, a b\n"
FLEXBODY = "flexbodies\n0 1 2 0 0 0 0 0 0 a\n"

Texts = dict[str, str]  # by file name, the entry file first


def bomb(suffix: str, leaf: str) -> Texts:
    """Ten files that each include the next ten times."""
    files = {f"{n}{suffix}": f"include {n + 1}{suffix} end\n" * 10 for n in range(10)}
    return {"a.scn": f"include 0{suffix} end\n", **files, f"10{suffix}": leaf}


def truck(nodes: int, rows: str = "") -> Texts:
    return {"a.truck": "title\nnodes\n" + "".join(f"{n}, {n}, 0, 0\n" for n in range(nodes)) + rows}


CASES: dict[str, tuple[Callable[[], Texts], str]] = {  # the files, and words that the refusal must have
    "included models": (lambda: bomb(".inc", MODEL), "limit of 1 GiB"),
    "included events": (lambda: bomb(".scm", EVENT), "limit of 1 GiB"),
    "nodes": (lambda: truck(150_000), "100,000 nodes"),
    "wheels": (lambda: truck(3, "wheels\n" + WHEEL.format(rays=500) * 10_000), "200,000 beams"),
    "forset ranges": (lambda: truck(10_000, FLEXBODY + f"forset {'0-9999,' * 2000}0\n" * 50), "forset lines"),
    "words": (lambda: truck(3, FLEXBODY + f"forset {'1,' * 9000}1\n" * 450), "750,000 words"),
    "rays, at the very end": (
        lambda: truck(3, FLEXBODY + f"forset {'1,' * 9000}1\n" * 83 + "wheels\n" + WHEEL.format(rays=501)),
        "500 rays",
    ),
}


def refusal(loaderd: str, case: str) -> tuple[float, int]:
    """Return the seconds that `loaderd dump` takes to refuse a case, and its peak memory in MiB."""
    make, words = CASES[case]
    with tempfile.TemporaryDirectory() as folder:
        files = make()
        for name, text in files.items():
            Path(folder, name).write_text(text)
        since = time.perf_counter()
        command = [loaderd, "dump", Path(folder, next(iter(files)))]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            message = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - since
    if os.waitstatus_to_exitcode(status) != 1 or words not in message:
        raise WrongResult(f"{case}: expected a refusal with {words!r}, and got {message[:200]!r}")
    return seconds, usage.ru_maxrss >> 10


def run(settings: Settings) -> Iterator[Figure]:
    runs = [(case, *refusal(settings.loaderd, case)) for case in CASES for _ in range(settings.runs)]
    for case, seconds in medians((case, seconds) for case, seconds, _ in runs).items():
        yield Figure(case, seconds, "s", at_most=MAX_SECONDS)
    yield Figure("peak memory, worst", max(memory for _, _, memory in runs), "MiB", at_most=MAX_MIB)
