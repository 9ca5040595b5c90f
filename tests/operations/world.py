"""A small game folder that can tell whether it came through a fault unharmed, and ways to cause faults."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import LOADERD, PATIENCE, cell, dump, model, run, write


def sound(file):
    return f"node -1 0 noise sound 0 0 0 {file} endsound\n"


SEED = 7
FILES = {
    "line.scn": cell("first")
    + "include yard.scm end\ninclude signal.inc second 5 end\nFirstInit\n"
    + model(3, 4),
    "yard.scm": cell("yard") + model(2000) + sound("[ bell.wav horn.wav ]"),
    "signal.inc": "node -1 0 (p1) memcell (p2) 0 0 stop 0 0 none endmemcell\n",
}
NAMES = ["first", "second", "yard"]

# Root without its capabilities is bound by file modes like any user, and can still reach this Python.
AS_PLAIN_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


class World:
    def __init__(self, folder):
        self.root, self.cache = folder / "game", folder / "cache/loaderd"
        self.scenery = self.root / "scenery"
        self.entry = self.scenery / "line.scn"
        self.sources = {}
        self.write(FILES)

    def write(self, files):
        first = write(self.scenery, files)
        self.sources |= {name: (self.scenery / name).read_bytes() for name in files}
        return first

    def add_parts(self, count, models):
        parts = {
            f"part{n}.scm": cell(f"part{n}") + "".join(model(x, n) for x in range(models))
            for n in range(count)
        }
        self.write({**parts, "line.scn": "".join(f"include {p} end\n" for p in parts) + FILES["line.scn"]})

    def twins(self):
        return sorted(path.name for path in self.scenery.iterdir() if path.name[:-1] in self.sources)

    def cached(self):
        return sorted(
            path.name for path in self.cache.rglob("*") if path.is_file() and path.suffix != ".result"
        )

    def drafts(self):
        return list(self.root.parent.rglob(".loaderd-*"))

    def assert_unharmed(self, daemon=None):
        """No source has changed, and the next load equals a load from text."""
        assert {name: (self.scenery / name).read_bytes() for name in self.sources} == self.sources
        from_text = dump(self.entry, "--seed", SEED, "--no-twins")
        if daemon:
            scene = daemon.load(self.entry, seed=SEED)
            assert list(scene.records.values()) == [each for each in from_text if each["kind"] != "model"]
            assert scene.rows() == sum(each["kind"] == "model" for each in from_text)
            assert scene.diagnostics == []
        assert dump(self.entry, "--seed", SEED) == from_text


def bake(*arguments):
    """Return how many twins were compiled, were fresh and failed."""
    done = run("bake", "--json", *arguments)
    counts = json.loads(done.stdout)
    assert done.exit_code == bool(counts["failed"])
    return counts["compiled"], counts["fresh"], counts["failed"]


def command(*arguments, before=(), env=None):
    """Run loaderd as a process of its own, to its end."""
    words = [*map(str, before), *LOADERD, *map(str, arguments)]
    env = {**os.environ, **(env or {})}
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, env=env)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def require(*probe):
    """Skip where a program is absent or cannot work, except in CI."""
    if not shutil.which(probe[0]) or subprocess.run(probe, capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"`{' '.join(probe)}` fails here")


def injecting(fault, *options):
    """Return the start of a command under which a system call fails, is slow or kills its caller."""
    require("strace", "-o", os.devnull, "true")
    return ["strace", "-D", "-f", "-qq", "-o", os.devnull, f"--inject={fault}", *options]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def mode_of(path):
    return path.stat().st_mode & 0o777
