"""Drives mirror.c, and holds the scene that its callbacks describe."""

import select
import subprocess

import msgpack

from tests.support import PATIENCE, eventually


class Mirror:
    def __init__(self, program, path, **settings):
        arguments = [str(word) for setting in settings.items() for word in setting]
        self._process = subprocess.Popen(
            [program, path, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._unpacker = msgpack.Unpacker()
        self.records, self.chunks, self.diagnostics = {}, {}, []
        self.polls = []  # the events of each poll that had any
        self.state, self.error, self.generation = "loading", None, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """The sanitizers report by the exit status, leaks too."""
        try:
            self._process.communicate(timeout=PATIENCE)
        finally:
            self._process.kill()
        assert self._process.returncode == 0

    def focus(self, x, y, z):
        self._process.stdin.write(f"focus {x} {y} {z}\n".encode())

    def command(self, *words):
        self._process.stdin.write(" ".join(map(str, words)).encode() + b"\n")

    def poll(self, budget=PATIENCE * 10):
        """A poll that waited for its budget would outlast the test's patience."""
        self._process.stdin.write(f"poll {budget}\n".encode())
        events = []
        while (event := self._next_event())[0] != "polled":
            events.append(event)
            self._apply(event)
        self.state, self.error = event[1], tuple(event[2:])
        self.polls += [events] if events else []
        return events

    def until(self, state, **budget):
        def reached():
            while self.poll(**budget) and self.state != state:
                pass
            assert self.state in (state, "loading", "playable"), self.error
            return self.state == state

        eventually(reached, f"the state {state}")
        return self

    def next_update(self):
        return eventually(self.poll, "an update")

    def events(self, name):
        return [event[1:] for events in self.polls for event in events if event[0] == name]

    def _next_event(self):
        while (event := next(self._unpacker, None)) is None:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "the client blocks"
            data = self._process.stdout.read(1 << 20)
            assert data, "the client died"
            self._unpacker.feed(data)
        return event

    def _apply(self, event):
        match event:
            case "record", id, record:
                self.records[id] = record
            case "chunk", key, head, body, *fields, _:
                assert [key, *fields] == [head[name] for name in ("key", "kind", "origin", "count")]
                del head["id"]
                self.chunks[key] = head, body
            case "diagnostic", diagnostic:
                self.diagnostics.append(diagnostic)
            case "update", *_:
                self.diagnostics = []
            case "remove_record", id:
                del self.records[id]
            case "remove_chunk", key:
                del self.chunks[key]
            case "complete", generation:
                self.generation = generation
