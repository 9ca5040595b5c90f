"""A slow and simple scenery reader to compare the product with. It shares no code with it.

It reads one token at a time, in one pass, as the game does, and recovers as docs/maszyna.md says.
It knows the statements that `sceneries.py` writes.
"""

import math
import re
import string
import struct
from dataclasses import dataclass
from itertools import pairwise

LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
RAIL_HEIGHT = 0.18
DIRECTIVES = {"node", "event", "origin", "endorigin", "rotate", "scale", "endscale", "group", "endgroup"}
DIRECTIVES |= {"firstinit", "description", "test"}


@dataclass
class Token:
    kept: str  # as a field that keeps letter case reads it
    word: str  # as any other field reads it
    place: tuple


def lex(text, file):
    tokens, at = [], 0
    while at < len(text):
        kept = word = ""
        line = text.count("\n", 0, at) + 1
        while at < len(text):
            if text[at] in " \t\r\n;":
                at += 1
                break
            if text.startswith(("//", "/*"), at):
                closer = "\n" if text[at + 1] == "/" else "*/"
                found = text.find(closer, at + 2)
                at = len(text) if found < 0 else found + len(closer)
                break
            if text[at] == '"':
                at += 1
                while at < len(text) and text[at] != '"':
                    at += text[at] == "\\"
                    kept, word, at = kept + text[at : at + 1], word + text[at : at + 1], at + 1
            else:
                kept, word = kept + text[at], word + text[at].translate(LOWER)
            at += 1
        if kept:
            tokens.append(Token(kept, word, (file, line)))
    return tokens


@dataclass
class OpenFile:
    name: str
    tokens: list
    parameters: list

    def peek(self):
        token = self.tokens[0]
        if not self.parameters:
            return token

        def value(match):
            number = int(match[1])
            return self.parameters[number - 1] if 1 <= number <= len(self.parameters) else "none"

        kept = re.sub(r"\(p(\d+)\)", value, token.kept)
        word = re.sub(r"\(p(\d+)\)", lambda match: value(match).translate(LOWER), token.word)
        return Token(kept, word, token.place)

    def take(self):
        token = self.peek()
        del self.tokens[0]
        return token


class Unfinished(Exception):
    pass


def turn(point, axis, degrees):
    x, y, z = point
    c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return {
        "x": [x, y * c - z * s, y * s + z * c],
        "y": [x * c + z * s, y, -x * s + z * c],
        "z": [x * c - y * s, x * s + y * c, z],
    }[axis]


def single(values):
    """Rotations and scales are 32-bit."""
    return struct.unpack("3f", struct.pack("3f", *values))


def add(a, b):
    return [p + q for p, q in zip(a, b, strict=True)]


def times(a, b):
    return [p * q for p, q in zip(a, b, strict=True)]


def has_area(a, b, c):
    u, v = ([q - p for p, q in zip(a[0], other[0], strict=True)] for other in (b, c))
    return math.hypot(*(u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3))) > 1e-6


class Reader:
    """Reads `files`, texts by lower-case path, into `items` and `mistakes`, a set of (kind, file, line)."""

    def __init__(self, files, entry):
        self.files, self.items, self.mistakes = files, [], set()
        self.open = [OpenFile(entry, lex(files[entry], entry), [])]
        self.origins, self.scales, self.rotation = [[0, 0, 0]], [[1, 1, 1]], [0, 0, 0]
        self.optional = set()  # the bad numbers in dropped statements, which need no report of their own
        while self.peek():
            first, self.bad_numbers = self.take(), set()
            try:
                self.statement(first)
                self.mistakes |= self.bad_numbers
            except Unfinished:
                self.mistakes.add(("unfinished", *first.place))
                self.optional |= self.bad_numbers

    # Tokens

    def peek(self, keep_case=False):
        while self.open:
            if not self.open[-1].tokens:
                self.open.pop()
                continue
            token = self.open[-1].peek()
            if (token.kept if keep_case else token.word) != "include":
                return token
            self.include(self.open[-1])
        return None

    def take(self, keep_case=False):
        if not self.peek(keep_case):
            raise Unfinished
        return self.open[-1].take()

    def include(self, parent):
        place, words = parent.take().place, []
        while parent.tokens:
            if (
                words
                and parent.peek().word in ("node", "event", "include")
                and parent.tokens[0].word[0] != "("
            ):
                self.mistakes.add(("unfinished", *place))
                return
            token = parent.take()
            if token.kept == "end":
                break
            words.append(token.kept)
        name = words[0].translate(LOWER).replace("\\", "/")
        parameters = words[1:] or parent.parameters
        if name not in self.files:
            self.mistakes.add(("missing", *place))
        elif any((name, parameters) == (each.name, each.parameters) for each in self.open):
            self.mistakes.add(("cycle", *place))
        else:
            self.open.append(OpenFile(name, lex(self.files[name], name), parameters))

    # Fields

    def text(self, keep_case=False):
        """A name or a text: anything but the statement's terminator."""
        token = self.take(keep_case)
        if token.word == self.closer:
            raise Unfinished
        return token.kept if keep_case else token.word

    def keyword(self, *own, keep_case=False):
        """A token that is no name. One that starts a statement is left for that statement."""
        token = self.peek(keep_case)
        if token and token.word in DIRECTIVES and token.word not in own:
            raise Unfinished
        return self.take(keep_case)

    def number(self, keep_case=False):
        token = self.keyword(keep_case=keep_case)
        if token.word == self.closer:
            raise Unfinished
        match = NUMBER.match(token.word)
        if token.word != "none" and (not match or match[0] != token.word):
            self.bad_numbers.add(("number", *token.place))
        return float(match[0]) if match else 0.0

    def numbers(self, count, keep_case=False):
        return [self.number(keep_case) for _ in range(count)]

    def next_is(self, *words):
        token = self.peek()
        return bool(token) and token.word in words

    def finish(self):
        while self.keyword().word != self.closer:
            pass

    def position(self):
        return add(times(self.scales[-1], turn(self.numbers(3), "y", self.rotation[1])), self.origins[-1])

    def rotated(self, point):
        x, y, z = self.rotation
        return turn(turn(turn(point, "z", z), "x", x), "y", y)

    # Statements

    def statement(self, first):
        self.closer = None
        match first.word:
            case "node":
                self.node()
            case "event":
                self.event()
            case "origin":
                self.origins.append(add(self.origins[-1], self.numbers(3)))
            case "rotate":
                self.rotation = single(self.numbers(3))
            case "scale":
                factors = self.numbers(3)
                factors = single(factors) if min(factors) > 0 else [1, 1, 1]
                self.scales.append(single(times(self.scales[-1], factors)))
            case "endorigin":
                self.origins = self.origins[:-1] or self.origins
            case "endscale":
                self.scales = self.scales[:-1] or self.scales
            case "description" | "test":
                while self.take().word != "end" + first.word:
                    pass
            case "group" | "endgroup" | "firstinit":
                pass
            case _:
                self.mistakes.add(("unknown", *first.place))

    def event(self):
        self.closer = "endevent"
        name, kind, delay = self.text().translate(LOWER), self.keyword().word, self.number()
        targets = [each for each in re.split("[|,]", self.text().translate(LOWER)) if each != "none"]
        item = {"kind": "event", "name": name, "event_type": kind, "delay": delay, "targets": targets}
        item |= {"text": self.text(keep_case=True), "values": self.numbers(2)}
        self.finish()
        self.items.append(item)

    def node(self):
        far, near = self.numbers(2)
        name, kind = self.text(), self.keyword().word
        read, self.closer = {
            "memcell": (self.memcell, "endmemcell"),
            "sound": (self.sound, "endsound"),
            "eventlauncher": (self.launcher, "end"),
            "track": (self.track, "endtrack"),
            "model": (self.model, "endmodel"),
            **dict.fromkeys(("triangles", "triangle_strip", "triangle_fan"), (self.triangles, "endtri")),
            **dict.fromkeys(("lines", "line_strip", "line_loop"), (self.lines, "endline")),
        }[kind]
        item = {"kind": kind, "name": None if name == "none" else name} | read(kind)
        if item["kind"] in ("model", "triangles", "lines"):
            item["range"] = [near, far]
        if item.get("vertices") != []:
            self.items.append(item)

    def memcell(self, _):
        item = {"position": self.position(), "text": self.text(keep_case=True), "values": self.numbers(2)}
        self.text()
        self.finish()
        return item

    def sound(self, _):
        item = {"position": self.position(), "file": self.text()}
        self.finish()
        return item

    def launcher(self, _):
        item = {"position": self.position(), "radius": self.number()}
        self.text(), self.number(), self.text()
        self.finish()
        return item

    def track(self, _):
        kind = self.keyword().word
        item = {
            "track_type": kind,
            "width": self.numbers(6)[1],
            "environment": self.keyword().word,
            "paths": [],
        }
        if self.keyword().word == "vis":
            self.text(), self.number(), self.text(), self.numbers(3)
        base = add(self.origins[-1], [0, RAIL_HEIGHT * (kind != "road"), 0])
        for _ in range(2 if kind == "switch" else 1):
            path = self.numbers(15)
            item["paths"].append({"start": add(path[:3], base), "end": add(path[10:13], base)})
        item["velocity"] = -1
        while (option := self.keyword().word) != self.closer:
            if option == "velocity":
                item["velocity"] = self.number()
        return item

    def model(self, _):
        x, y, z = self.rotation
        item = {"position": self.position(), "angles": [x, y + self.number(), z], "scale": self.scales[-1]}
        item |= {"mesh": self.text(), "skin": self.text(keep_case=True)}
        if item["skin"] == "none":
            item["skin"] = None
        while (option := self.keyword("scale").word) != self.closer:
            if option == "angles":
                item["angles"] = self.numbers(3)
            elif option == "scale" and min(factors := self.numbers(3)) > 0:
                item["scale"] = times(item["scale"], factors)
        return item

    def triangles(self, kind):
        material, corners, kept, seen = self.text(), [], [], 0
        while True:
            row = self.numbers(8, keep_case=True)
            vertex = add(self.rotated(row[:3]), self.origins[-1]), self.rotated(row[3:6]), row[6:]
            if len(kept) < 2:
                kept.append(vertex)
            elif kind == "triangles":
                corners += [*kept, vertex] if has_area(*kept, vertex) else []
                kept = []
            elif has_area(*kept, vertex):
                corners += [*(kept[::-1] if kind == "triangle_strip" and seen % 2 else kept), vertex]
                kept = [kept[kind == "triangle_strip"], vertex]
            seen += 1
            if self.keyword().word == self.closer:
                break
        columns = {key: [each[i] for each in corners] for i, key in enumerate(("vertices", "normals", "uv"))}
        return {"kind": "triangles", "material": material, **columns}

    def lines(self, kind):
        item, points = {"kind": "lines", "colour": self.numbers(3), "width": min(self.number(), 30)}, []
        while not self.next_is(self.closer):
            points.append(add(self.rotated(self.numbers(3)), self.origins[-1]))
        self.take()
        if kind == "lines":
            return item | {"vertices": points[: len(points) // 2 * 2]}
        if kind == "line_loop" and len(points) > 2:
            points.append(points[0])
        return item | {"vertices": [point for pair in pairwise(points) for point in pair]}
