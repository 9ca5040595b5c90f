"""Random sceneries: a list of statements, cut up into includes and typed in many ways."""

import itertools
import random

SEPARATORS = [" "] * 12 + [
    "\n",
    "\n",
    "\r\n",
    "\t",
    ";",
    ";;",
    "/* node\n*/",
    "// endmodel\n",
    ' "" ',
    "/*/ */",
]
TEXTS = ["Idle", "SetVelocity", "007", "3.50", "Łąka", "Stop; Now", "a//b", "rotate", "1E3"]
NOT_PARAMETERS = {"end", "node", "event", "include"}


class Keyword(str):
    """A token that may be typed in any letter case."""


def words(text):
    return [Keyword(word) for word in text.split()]


class Scenery:
    """`files` holds the texts by path. The entry file is main.scn."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.serial = itertools.count()
        self.files = {}
        self.mistake_rate = self.random.choice([0, 0, 0.1, 0.3])
        self.splice_rate = self.random.choice([0, 0.2, 0.6])
        self.finished = []  # the includes so far that hold whole statements, to repeat
        self.write("main.scn", self.block(0))

    def chance(self, rate):
        return self.random.random() < rate

    def pick(self, *choices):
        return self.random.choice(choices)

    def numbers(self, count, reach=50):
        spellings = "{:.0f}", "{:.1f}", "{:.3f}", "{:+.2f}", "{:.4e}", "{:.0f}.", "{:.12f}"
        return [self.pick(*spellings).format(self.random.uniform(-reach, reach)) for _ in range(count)]

    def name(self):
        serial = next(self.serial)
        return self.pick("none", "none", f"Name{serial}", f"0{serial}", f"Żółw {serial}", f"n{serial}_(p1)")

    def node(self):
        place = self.numbers(3, self.pick(50, 3000))
        match self.pick("memcell", "sound", "eventlauncher", "track", "model", "model", "tri", "line"):
            case "memcell":
                body = [
                    *words("memcell"),
                    *place,
                    self.pick(*TEXTS),
                    *self.numbers(2),
                    *words("none endmemcell"),
                ]
            case "sound":
                body = [*words("sound"), *place, *words("bell.wav endsound")]
            case "eventlauncher":
                body = [*words("eventlauncher"), *place, *words("20 none 0 none none end")]
            case "track":
                kind = self.pick("normal", "road", "switch")
                look = self.pick("unvis", "vis rail 6 ballast 0.2 0.5 1.1")
                body = words(f"track {kind} 1 1.435 0.2 20 20 0 flat {look}")
                for _ in range(2 if kind == "switch" else 1):
                    body += [*place, *["0"] * 7, *self.numbers(3), "0", "0"]
                body += words(self.pick("", "velocity 40") + " endtrack")
            case "model":
                options = self.pick("", "", "", "angles 10 20 30", "scale 2 1 3", "lights 1 0 notransition")
                body = [*words("model"), *place, *self.numbers(1), self.pick("hut.t3d", "Trees/Oak.t3d")]
                body += [self.pick("none", "Red|Blue"), *words(options + " endmodel")]
            case "tri":
                kind = self.pick("triangles", "triangle_strip", "triangle_fan")
                body = words(f"{kind} {self.pick('grass', 'sand')}")
                corners = [self.numbers(3, 900) for _ in range(6)]
                for index in range(self.pick(3, 3, 4, 6)):
                    corner = corners[index - 1] if index > 1 and self.chance(0.05) else corners[index]
                    corners[index] = corner
                    body += [*corner, "0", "1", "0", *self.numbers(2), Keyword("end")]
                body[-1] = Keyword("endtri")
            case "line":
                body = words(
                    self.pick("lines", "line_strip", "line_loop") + " 10 20 30 " + self.pick("1", "40")
                )
                body += [*self.numbers(3 * self.pick(2, 3, 4), 900), Keyword("endline")]
        return [Keyword("node"), self.pick("-1", "500"), self.pick("0", "20"), self.name(), *body]

    def statement(self):
        match self.random.randrange(16):
            case 0 | 1:
                return [Keyword("origin"), *self.numbers(3, 2000)]
            case 2:
                return [Keyword("rotate"), *(self.pick("0", "0", "90", "-22.5") for _ in range(3))]
            case 3:
                return [Keyword("scale"), *(self.pick("1", "1", "0.5", "1.25") for _ in range(3))]
            case 4 | 5:
                return words(
                    self.pick("endorigin", "endorigin", "endscale", "group", "endgroup", "firstinit")
                )
            case 6:
                head = [Keyword("event"), f"E{next(self.serial)}", *words("updatevalues 1.5 a|none,b")]
                return [*head, self.pick(*TEXTS), *self.numbers(2), Keyword("endevent")]
            case 7:
                block = self.pick("test", "description")
                return [Keyword(block), *self.node(), *words("origin 1 2 3 end" + block)]
        return self.node()

    def mistake(self):
        """Statements with one mistake among them."""
        node = self.node()
        match self.random.randrange(7):
            case 0 if node[4] in ("memcell", "model", "sound") and len(node) < 14:
                del node[self.random.randrange(5, len(node) - 1)]
            case 1 if node[4] != "eventlauncher":
                return [*node[:-1], *self.node()]
            case 2:
                return [self.pick("wibble", "12", "endmodel"), *node]
            case 3 if node[4] != "track":
                node[7] = self.pick("1,5", "12abc", "x", "-")
            case 4:
                node.insert(self.random.randrange(len(node)), ["include", "absent.inc", "1", "end"])
            case 5:
                one, other = self.file_name(), self.file_name()
                self.write(one, [*node, ["include", self.pick(one, other), "end"], *self.statement()])
                self.write(other, [*self.statement(), ["include", one, *self.pick([], ["7"]), "end"]])
                return [["include", one, "end"]]
            case 6:
                return [
                    ["include", "absent.inc", "1", "2", *self.node()[:4], *words("sound 1 2 3 a endsound")]
                ]
        return node

    def block(self, depth):
        """Tokens. An include is a list among them, so that it is never cut."""
        tokens = []
        for _ in range(self.random.randint(1, 6)):
            if depth < 3 and self.chance(0.3):
                self.finished.append(self.include(self.file_name(), self.block(depth + 1)))
                tokens.append(self.finished[-1])
            elif self.finished and self.chance(0.15):
                tokens.append(self.pick(*self.finished))
            else:
                tokens += self.mistake() if self.chance(self.mistake_rate) else self.statement()
        while self.chance(self.splice_rate):
            start = self.random.randrange(len(tokens))
            stop = start + self.pick(0, 1, 3, 10, 40)
            tokens[start:stop] = [self.include(self.file_name(), tokens[start:stop])]
        return tokens

    def file_name(self):
        return f"{self.pick('', 'yard/')}f{next(self.serial)}.{self.pick('inc', 'inc', 'scm', 'scm', 'ctr')}"

    def include(self, name, tokens):
        """Write a file, with some of its tokens made parameters, and return what includes it."""
        parameters = []
        for index, token in enumerate(tokens if self.chance(0.5) else []):
            if (
                isinstance(token, str)
                and token not in NOT_PARAMETERS
                and "(" not in token
                and self.chance(0.15)
            ):
                cut = self.pick(0, 0, 1) if len(token) > 1 and token[1:] not in NOT_PARAMETERS else 0
                parameters.append(token[cut:] if cut else token)
                tokens[index] = f"{token[:cut]}(p{len(parameters)})"
        if parameters and self.chance(0.3):
            inner = self.file_name()
            self.write(inner, tokens)
            passed = self.pick([], [f"(p{index + 1})" for index in range(len(parameters))])
            tokens = [["include", inner, *passed, "end"]]
        self.write(name, tokens)
        return ["include", self.pick(name, name.upper(), name.replace("/", "\\")), *parameters, "end"]

    def spell(self, token):
        if isinstance(token, list):
            return " ".join(map(self.spell, token))
        if isinstance(token, Keyword) and token != "end" and self.chance(0.1):
            return self.pick(token.upper(), token.title())
        if " " in token or "//" in token or ("\\" not in token and self.chance(0.02)):
            return f'"{token}"'
        return token

    def write(self, name, tokens):
        text = "".join(self.spell(token) + self.pick(*SEPARATORS) for token in tokens)
        self.files[name] = self.pick(text, text.rstrip())
