"""One fuzz input is several files: each starts with a line `@@@ name`, and the first is the entry file.

A file whose name ends in `.payload` stands for the twin of the file without that ending.
"""

import os
import re
from pathlib import Path
from types import GeneratorType

from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.jobs import Jobs
from loaderd.twins.codec import Summary

ROOT = Path("/game")
PAYLOAD = ".payload"
HEADING = re.compile(rb"(?:^|\n)@@@ ((?:[\w$-][\w$. -]{0,40}/){0,6}[\w$-][\w$. -]{0,40})\n")


def bundle(files):
    return b"\n".join(b"@@@ %s\n%s" % (name.encode(), data) for name, data in files.items())


def unbundle(data):
    _, *pieces = HEADING.split(data)
    return {name.decode(): content for name, content in zip(pieces[::2], pieces[1::2], strict=True)}


def finished(value):
    """Run a query that is a generator to its end, and do each job that it yields."""
    try:
        while isinstance(value, GeneratorType):
            Jobs().work((next(value),))
    except StopIteration as end:
        return end.value
    return value


class MemoryFiles:
    """Implements `Files` without a disk, so that no path in an input can reach one."""

    is_consistent = True

    def __init__(self, files):
        self._sources = {ROOT / name.removesuffix(PAYLOAD): data for name, data in files.items()}
        self._forged = {ROOT / name.removesuffix(PAYLOAD) for name in files if name.endswith(PAYLOAD)}
        self._paths = {str(path).lower(): path for file in self._sources for path in (file, *file.parents)}
        self._cache = {}
        self.entry = next(iter(self._sources), ROOT)

    def find(self, folder, written):
        path = os.path.normpath(os.path.join(folder, written.replace("\\", "/").lstrip("/")))
        if not f"{path}/".startswith(f"{ROOT}/"):
            raise LoadError("outside_root", "it leads outside the roots")
        return self._paths.get(path.lower())

    def find_name(self, folder, written):
        return str(path) if (path := self.find(folder, written)) else None

    def names(self, folder, suffix):
        inside = (path.name for path in self._paths.values() if path.parent == Path(folder))
        return sorted(name for name in inside if name.lower().endswith(suffix))

    def read(self, path):
        if Path(path) not in self._sources:
            raise LoadError("unreadable", f"cannot read {path_text(path)}: not a regular file")
        return self._sources[Path(path)]

    digest = read

    def twin(self, path, codec):
        if (path, codec) not in self._cache:
            self._cache[path, codec] = self._open(Path(path), codec)
        return self._cache[path, codec]

    def summary(self, path, codec):
        return Summary() if Path(path) in self._forged else codec.summary_of(codec.compile(self.read(path)))

    def includes(self, folder, path, codec):
        return self.summary(path, codec).includes.splitlines()

    def prefetch(self, folder, written, codec):
        for name in written:
            assert isinstance(name, str)

    def seed(self):
        return 1

    def ask(self, key):
        if key not in self._cache:
            self._cache[key] = finished(key[0].__wrapped__(self, *key[1:]))
        return self._cache[key]

    def ask_with(self, key, callback):
        return finished(key[0].__wrapped__(self, *key[1:], callback=callback))

    def ask_each(self, question, arguments):
        return [self.ask((*question, argument)) for argument in arguments]

    def ask_ahead(self, keys, callback=None):
        return iter(())

    def ask_if_ready(self, key):
        return self._cache.get(key)

    def has(self, key):
        return key in self._cache

    def _open(self, path, codec):
        if path not in self._forged:
            return codec.open(memoryview(codec.compile(self.read(path))))
        try:
            return codec.open(memoryview(self.read(path)))
        except ValueError:
            raise LoadError("unsupported", "the payload is malformed") from None
