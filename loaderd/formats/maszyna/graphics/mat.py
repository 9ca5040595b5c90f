"""Reads a `.mat`: a material's images, and how it is drawn."""

from dataclasses import dataclass

from loaderd.formats.maszyna.graphics.submodels import damaged
from loaderd.formats.maszyna.graphics.words import Words
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError

MAX_BLOCK_DEPTH = 16
SEASON, WEATHER = "summer", "cloudy"
PRIORITIES = {f"{SEASON}:": 1, f"{WEATHER}:": 2}  # what a block adds to the priority of its keys
SYNONYMS = {"texture_diffuse:": "texture1:", "texture_normals:": "texture_normalmap:"}
NUMBERS = ("opacity:", "selfillum:")


@dataclass(frozen=True)
class Mat:
    image: str | None = None
    normal_image: str | None = None
    opacity: float | None = None  # the alpha below which a texel is dropped; 0 asks for blending
    glow: float | None = None
    length: float | None = None  # the metres of track that one repeat covers


def read_mat(words: Words) -> Mat:
    reader = _MatReader(words)
    reader.read_block(0, 0)
    if not reader.keys:
        raise damaged("it holds no key, such as 'texture1: name'")
    names, numbers = reader.names, reader.numbers
    normal_image = names.get("texture_normalmap:")
    if "normalmap" in names.get("shader:", "normalmap"):  # Another shader has its own use for a second image.
        normal_image = normal_image or names.get("texture2:")
    return Mat(
        names.get("texture1:"),
        normal_image,
        numbers.get("opacity:"),
        numbers.get("selfillum:"),
        numbers.get("size:"),
    )


class _MatReader:
    def __init__(self, words: Words) -> None:
        self.keys = 0
        self.names: dict[str, str] = {}
        self.numbers: dict[str, float] = {}
        self._words = words
        self._priorities: dict[str, int] = {}

    def read_block(self, priority: int | None, depth: int) -> None:
        """A block whose priority is None is for another season or weather."""
        if depth > MAX_BLOCK_DEPTH:
            raise LoadError("limit", f"blocks are nested over {MAX_BLOCK_DEPTH} deep")
        words = self._words
        while (key := words.next().lower()) not in ("", "}"):
            self.keys += 1
            if key.startswith("texture") and not key.endswith(":"):
                raise damaged(f"{quoted(key)} needs a colon at its end, and a space after that")
            if key.startswith("param"):
                words.numbers(4)
            elif (value := words.choice(words.required(f"the value of {quoted(key)}"))) == "{":
                counts = priority is not None and key in PRIORITIES
                self.read_block((priority or 0) + PRIORITIES[key] if counts else None, depth + 1)
            elif key == "size:":
                length = words.number("the length of size:")
                if priority is not None:
                    self.numbers[key] = length
            elif priority is not None:
                self._take(SYNONYMS.get(key, key), value, priority)

    def _take(self, key: str, value: str, priority: int) -> None:
        if priority <= self._priorities.get(key, -1):
            return
        self._priorities[key] = priority
        if key in NUMBERS:
            self.numbers[key] = self._words.as_number(value, f"the number of {key}")
        else:
            self.names[key] = value.lower()
