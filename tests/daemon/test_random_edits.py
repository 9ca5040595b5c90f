"""After any edits, a follower holds exactly what a new load from text gives."""

import random
import time
from contextlib import suppress

import msgpack
import pytest

from loaderd.cli.local import LocalEngines
from loaderd.formats.interface import Request
from loaderd.scene.records import pack
from loaderd.twins.store import Store
from tests.support import Refused, Scene, cell, model, save, serving, write

NAMES = ("a.scm", "b.scm", "yard/c.ctr", "yard/d.scm", "e.inc", "f.inc")
STEPS = 25
SEED = 11
EVENTS = ("getvalues 0 n1", "lights 0 n2 1", "multiple 0 none n3")


def statement(rng, later):
    """Files include only later ones, as a rule, or most scenes would be little but cycles."""
    name, x, z = f"n{rng.randrange(6)}", rng.randrange(4) * 700, rng.randrange(4) * 100
    other = rng.choice(later if rng.random() < 0.95 else NAMES)
    path = f"0 0 {z} 0 0 0 0 0 0 0 0 0 {z + 100} 0 0"
    vertices = f"{x} 0 0 0 1 0 0 0 end {x} 0 9 0 1 0 0 0 end 5 1 0 0 1 0 0 0"
    vehicle = f"node -1 0 {name} dynamic v s van 0 nobody 0 0 enddynamic"
    return rng.choice(
        [
            cell(name, x=x),
            cell("none", "(p1)"),
            model(x, z),
            model(x, z, name=name),
            f"node -1 0 {name} track normal 1 1.4 0.2 20 20 0 flat unvis {path} event1 {name} endtrack\n",
            f"isolated n1 {name} endisolated\n",
            f"event {name} {rng.choice(EVENTS)} endevent\n",
            f"node -1 0 none triangles grass {vertices} endtri\n",
            f"node 9 0 {name} sound 0 0 0 [ a b c ] endsound\n",
            f"trainset none {name} 50 0 {vehicle} endtrainset\n",
            *[f"include {other} end\n"] * 4,
            f"include {other} {x} end\n",
            "include [ oak.inc elm.inc ] end\n",
            rng.choice([f"origin {x} 0 0\n", "endorigin\n", "rotate 0 90 0\n", "FirstInit\n"]),
            rng.choice(
                ["node -1 0 cut model 1 2\n", "wibble\n", f"include {other}\n", "test\n", "endtest\n"]
            ),
        ]
    )


class Author:
    def __init__(self, rng, scenery):
        self.rng = rng
        self.scenery = scenery
        self.paths = {name: scenery / name for name in ("main.scn", *NAMES)}
        self.lines = {name: [self.statement(name) for _ in range(8)] for name in self.paths}
        self.lines["main.scn"] += [f"include {name} end\n" for name in NAMES[:3]]
        write(scenery, {"oak.inc": model(mesh="oak"), "elm.inc": cell("none", "elm")})
        write(scenery, {name: "".join(lines) for name, lines in self.lines.items()})

    def statement(self, name):
        return statement(self.rng, (*NAMES[list(self.paths).index(name) :], "oak.inc"))

    def act(self):
        name = self.rng.choice(list(self.paths))
        path, lines, roll = self.paths[name], self.lines[name], self.rng.random()
        if roll < 0.05 and name != "main.scn":
            path.unlink(missing_ok=True)
        elif roll < 0.15 and name != "main.scn" and path.exists():
            self.paths[name] = path.rename(path.with_name(path.name.swapcase()))
        elif roll < 0.2 and name != "main.scn" and path.exists():
            path.replace(self.paths[self.rng.choice(NAMES)])
        elif roll < 0.25:
            write(self.scenery.parent, {"dynamic/v/van.fiz": f"Dimensions: L={self.rng.randrange(5, 30)}\n"})
        else:
            at = self.rng.randrange(len(lines) + 1)
            lines[at : at + self.rng.randrange(2)] = [
                self.statement(name) for _ in range(self.rng.randrange(3))
            ]
            if self.rng.random() < 0.3 and path.exists():
                path.rename(path.with_suffix(".bak"))
            self.rng.choice([save, type(path).write_text])(path, "".join(lines))


def from_text(entry):
    """Load with no twins, no daemon and nothing cached."""
    loaded = LocalEngines(Store(enabled=False)).under(entry.parents[1]).load(Request(entry, SEED))
    return Scene(
        {id: msgpack.unpackb(record) for id, record in loaded.infrastructure.records.items()},
        {
            each.key: ({**msgpack.unpackb(each.head), "id": None}, each.body)
            for each in loaded.visuals().chunks
        },
        msgpack.unpackb(pack(loaded.diagnostics(visual=True))),
    )


@pytest.mark.parametrize(("seed", "flags"), [(1, []), (2, []), (3, ["--no-watch"]), (4, ["--no-watch"])])
def test_a_follower_holds_what_a_load_from_text_gives(tmp_path, seed, flags):
    """With --no-watch, every event is withheld."""
    author = Author(rng := random.Random(seed), tmp_path / "scenery")
    entry = author.paths["main.scn"]
    with serving(tmp_path, *flags) as daemon, daemon.connect() as wire, daemon.connect() as loading:
        wire.send("load", path=str(entry), follow=True, seed=SEED)
        author.act()
        scene = wire.advance(Scene())
        for _ in range(STEPS):
            loading.send("load", path=str(entry), seed=rng.choice([SEED, 0]))
            for _ in range(rng.randrange(1, 4)):
                time.sleep(rng.random() * 0.01)
                author.act()
            expected = from_text(entry)
            with suppress(Refused):  # It may have met the entry file in the middle of a save.
                loading.advance(Scene())
            if rng.random() < 0.5:
                assert daemon.load(entry, seed=SEED) == expected
            with suppress(TimeoutError):
                while scene != expected:
                    wire.advance(scene)
            assert scene == expected
