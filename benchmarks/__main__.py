"""Run benchmarks, and check each result. Exits 1 on a missed target or a wrong result."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    assets,
    commands,
    editing,
    growth,
    measure,
    playing,
    real,
    refusals,
    routes,
    soak,
    trucks,
    watching,
)
from benchmarks.harness.figures import Figure, heading
from benchmarks.harness.outcomes import Skipped, WrongResult
from benchmarks.harness.settings import Settings, add_common_flags, private_environment

BENCHMARKS: dict[str, Callable[[Settings], Iterator[Figure]]] = {
    "flora": partial(measure.run, "line"),
    "network": partial(measure.run, "network"),
    "one-file": partial(growth.shape, "one-file"),
    "small-files": partial(growth.shape, "small-files"),
    "railway": partial(growth.shape, "railway"),
    "random-trees": partial(growth.shape, "random-trees"),
    "template": growth.template,
    "startup": commands.startup,
    "large-root": watching.root,
    "idle": watching.idle,
    "play": playing.run,
    "editing": editing.run,
    "refusals": refusals.run,
    "trucks": trucks.generated,
    "real-files": real.run,
    "real-truck": trucks.real,
    "real-scenery": commands.real,
    "real-route": routes.run,
    "real-assets": assets.real,
    "circle": assets.circle,
    "tenfold-flora": partial(growth.tenfold, "line"),
    "tenfold-network": partial(growth.tenfold, "network"),
    "soak": soak.run,
}
LONG = ("tenfold-flora", "tenfold-network", "soak")
MET, SKIPPED, MISSED, WRONG = "right, and no target missed", "skipped", "missed a target", "wrong result"


def report(name: str, settings: Settings) -> str:
    """Print a benchmark's table as its figures come, and return the verdict."""
    verdict = MET
    print(f"\n{heading(name)}", flush=True)
    try:
        for figure in BENCHMARKS[name](settings):
            print(figure.row(), flush=True)
            if figure.missed:
                verdict = MISSED
    except Skipped as reason:
        print(f"  {SKIPPED}: {reason}")
        return SKIPPED
    except (WrongResult, TimeoutError, ConnectionError, subprocess.CalledProcessError) as wrong:
        print(f"  {WRONG}: {wrong}")
        return WRONG
    return verdict


def parse(arguments: list[str] | None) -> tuple[list[str], Settings]:
    names = f"from {', '.join(BENCHMARKS)} (default: all but {', '.join(LONG)})"
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    parser.add_argument("--all", action="store_true", help="run every benchmark, the long ones too")
    add_common_flags(parser)
    parser.add_argument("--corpus", type=Path, help="the folder of real files")
    parser.add_argument("--against", metavar="PATH", help="another build's command, for `real-files`")
    steps = f"steps of `flora` and `network`, from {','.join(measure.STEPS)}"
    parser.add_argument("--only", type=lambda text: text.split(","), default=[], help=steps)
    options = vars(parser.parse_intermixed_args(arguments))
    usual = options.pop("names") or [name for name in BENCHMARKS if name not in LONG]
    chosen = list(BENCHMARKS) if options.pop("all") else usual
    for given, known in ((chosen, BENCHMARKS), (options["only"], measure.STEPS)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]!r} is none of {', '.join(known)}")
    for command in filter(None, (options["loaderd"], options["against"])):
        if not shutil.which(command):
            parser.error(f"{command} is not a command")
    return chosen, Settings(**options)


def main(arguments: list[str] | None = None) -> int:
    names, settings = parse(arguments)
    print(f"Scale {settings.scale:g}, medians of {settings.runs}. The targets are set for scale 1.")
    with private_environment():
        verdicts = {name: report(name, settings) for name in names}
    print()
    for verdict in (MET, SKIPPED, MISSED, WRONG):
        if found := [name for name in verdicts if verdicts[name] == verdict]:
            print(f"{verdict}: {', '.join(found)}")
    return int(any(verdict in (MISSED, WRONG) for verdict in verdicts.values()))


if __name__ == "__main__":
    sys.exit(main())
