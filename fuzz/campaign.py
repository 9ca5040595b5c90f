"""Runs the targets, two at a time, and reports. `fuzz/run` starts it inside the instrumented copy."""

import math
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from fuzz.seeds import seeds
from fuzz.targets import TARGETS

AT_ONCE = int(os.environ.get("FUZZ_JOBS", 2))
FLAGS = ["-max_len=8192", "-timeout=60", "-rss_limit_mb=4096", "-print_final_stats=1"]
FLAGS += ["-entropic_scale_per_exec_time=1"]  # Quick inputs get more turns.

# Python's own allocator hides its objects' ends from the sanitizer. It is kept where Python does the reading.
ALLOCATORS = {"truck": "pymalloc", "msts": "pymalloc"}


def fuzz(folder, seconds, name):
    """Return whether the target ran and found nothing. A crash is kept, and fuzzing starts again."""
    corpus, findings, log = folder / "corpus" / name, folder / "findings" / name, folder / f"{name}.log"
    shutil.rmtree(findings, ignore_errors=True)
    findings.mkdir(parents=True)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(name)):
        (corpus / f"seed-{number}").write_bytes(seed)

    command = [sys.executable, "-m", "fuzz.engine", name, findings, corpus, f"-artifact_prefix={findings}/"]
    environment = {**os.environ, "PYTHONMALLOC": ALLOCATORS.get(name, "malloc")}
    started, status = time.monotonic(), 1
    with log.open("wb") as output:
        while status and (left := math.ceil(started + seconds - time.monotonic())) > 0:
            before = set(findings.iterdir())
            flags = [*FLAGS, f"-max_total_time={left}"]
            status = subprocess.call([*command, *flags], stdout=output, stderr=output, env=environment)
            if set(findings.iterdir()) == before:
                break  # It is done, or would only fail in the same way again.

    text = log.read_text(errors="replace")
    runs = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", text)))
    edges = max(map(int, re.findall(r" cov: (\d+)", text)), default=0)
    found = sorted(f"\n  {path}" for path in findings.iterdir() if path.suffix != ".txt")
    summary = f"{time.monotonic() - started:.0f} s, {runs:,} runs, {edges:,} edges, {len(found)} found"
    print(f"{name}: {summary}{f'; see {log}' if status else ''}{''.join(found)}", flush=True)
    return not (status or found)


def main(folder, seconds, *names):
    if unknown := set(names) - set(TARGETS):
        sys.exit(f"there is no target {min(unknown)}, only {', '.join(TARGETS)}")
    with ThreadPoolExecutor(AT_ONCE) as pool:
        clean = list(pool.map(partial(fuzz, Path(folder), int(seconds)), names or TARGETS))
    sys.exit(0 if all(clean) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
