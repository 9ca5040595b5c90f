"""Reads which models make a vehicle's outside, from the `models:` section of its `.mmd`."""

from loaderd.formats.maszyna.graphics.submodels import damaged
from loaderd.formats.maszyna.graphics.words import Words
from loaderd.scene.errors import LoadError

MAX_MODELS = 256


def read_mmd(words: Words) -> list[str]:
    """Return the body, then what is drawn with it. Sounds and cabs follow the section, and are not read."""
    while (word := words.next().lower()) != "models:":
        if not word:
            cause = words.flaws[0].message if words.flaws else "it needs a line like 'models: body.t3d'"
            raise damaged(f"it names no model: {cause}")
    models = [words.required("the name of a model").removesuffix("#")]
    while (word := words.next().lower()) not in ("", "endmodels"):
        if word == "lowpolyinterior:":
            _add(models, words.required("the name of a model"))
        elif word == "attachments:":
            while (name := words.choice(words.required("the '}' of attachments:"))) != "}":
                _add(models, name)
    return models


def _add(models: list[str], name: str) -> None:
    if name.lower() not in ("", "{", "none"):
        models.append(name)
    if len(models) > MAX_MODELS:
        raise LoadError("limit", f"it names more than {MAX_MODELS} models")
