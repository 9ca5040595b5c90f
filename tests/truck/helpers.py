"""What the truckfile tests share."""

import re
import subprocess
from pathlib import Path

import msgspec

from loaderd.formats.interface import Request
from loaderd.formats.truck.link import link
from loaderd.truck import Truck
from tests import support

EVERYTHING = Path(__file__).with_name("everything.truck")
EXAMPLE = support.REPOSITORY / "examples/trucks/pickup.truck"
CORPUS = support.CORPUS / "trucks"

# The sample without the lines that have no effect, and so keep the formatter from moving any.
SORTABLE = re.sub(rb"(?ms)^7\n|^set_shadows.*^rigidifiers\n", b"", EVERYTHING.read_bytes())

FRAME = "Frame\nnodes\n0, 0, 0, 0\n1, 0, 0, 1\n2, 1, 0, 0\n3, 0, 1, 0\n"  # six lines


def frame(text=""):
    return Truck.from_bytes((FRAME + text).encode())


def saved(truck):
    """Return what a truck made by `frame` would be saved as, from line 7 on."""
    text = truck.to_bytes().decode()
    assert text.startswith(FRAME)
    return text.removeprefix(FRAME)


def loaderd(*arguments):
    return subprocess.run([*support.LOADERD, *map(str, arguments)], capture_output=True, timeout=60)


class OneFile:
    """Gives the linker one file's bytes, through its twin."""

    def __init__(self, data):
        self.data = data

    def twin(self, path, codec):
        return codec.open(memoryview(codec.compile(self.data)))


def linked(data, module=None, thorough=True):
    data = data.encode() if isinstance(data, str) else data
    options = {"module": module} if module else {}
    return link(OneFile(data), Request(Path("a.truck"), options=options, thorough=thorough))


def records(scene, kind=None):
    found = map(msgspec.msgpack.decode, scene.infrastructure.records.values())
    return [record for record in found if kind in (None, record["kind"])]


def reports(data, module=None, thorough=True):
    scene = linked(data, module, thorough)
    found = [*scene.infrastructure.diagnostics, *scene.visuals().diagnostics]
    return [(each.code, each.line, each.message) for each in found]


def vehicle(data, module=None):
    """Return all that a load gives, with the records in any order."""
    scene = linked(data, module)
    return dict(scene.infrastructure.records), scene.visuals().chunks
