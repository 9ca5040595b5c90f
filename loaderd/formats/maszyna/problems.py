"""Puts the problems that the core reports into words."""

from functools import lru_cache

from loaderd.formats.maszyna.assets import PLACEHOLDER
from loaderd.formats.maszyna.core.statement import number_of
from loaderd.formats.maszyna.grammar.context import UNFILLED
from loaderd.formats.maszyna.grammar.table import DIRECTIVES, EVENTS, NODES
from loaderd.formats.maszyna.text import LOST_LETTERS
from loaderd.scene.diagnostics import Diagnostic, Place, Severity, closest, diagnostic_at, hint, quoted
from loaderd.scene.errors import LoadError

TERMINATORS = {"event": "endevent", **{form.keyword: form.terminator for form in (*NODES, *DIRECTIVES)}}
KNOWN_WORDS = {
    "unknown-word": ("event", *(form.keyword for form in DIRECTIVES), "node", "include"),
    "unknown-node": tuple(form.keyword for form in NODES),
    "unknown-event": tuple(form.keyword for form in EVENTS),
    "unknown-option": ("lights", "lightcolors", "angles", "scale", "notransition"),
}
SWALLOW = "the game would take what follows for"

# {word} is the word at fault in quotes, {plain} the same in lower case, and {end} its terminator.
PROBLEMS: dict[str, tuple[Severity, str]] = {
    "unclosed-quote": (
        "error",
        "this quote is never closed; the game would take the rest of the file for one word",
    ),
    "quote-over-lines": (
        "warning",
        "this quote runs over a line end, and all up to the next quote is one word",
    ),
    "unclosed-comment": ("warning", "this comment is never closed, so it hides the rest of the file"),
    "bad-encoding": ("warning", LOST_LETTERS),
    "bad-number": ("error", "{word} is not a number, and the game reads it as {value:g}{commas}"),
    "bad-integer": ("warning", "{word} is no whole number, and the game reads it only up to its 'e'"),
    "huge-number": ("error", "{word} is too large for the game's numbers, and is read as 0"),
    "missing-parameter": (
        "warning",
        "{word} names a parameter that the include does not give, so it is 'none'",
    ),
    "unknown-word": ("error", "{word} starts no statement, and the game skips it"),
    "unknown-node": (
        "error",
        "{word} is no type of node; the game would read the node's fields as statements",
    ),
    "unknown-event": ("error", "{word} is no type of event, and the game skips the event"),
    "unknown-option": ("warning", "a model has no option {word}, and the game skips it"),
    "unfinished": ("error", f"this {{plain!r}} has no {{end}}; {SWALLOW} a piece of it, or hang"),
    "missing-field": ("error", f"this {{plain!r}} lacks a field; {SWALLOW} the rest of it, or hang"),
    "commas-in-shape": (
        "error",
        f"commas do not separate numbers, so {{word}} is one word and this shape is short; {SWALLOW} more",
    ),
    "unfinished-include": ("error", f"this include has no 'end' after {{word}}; {SWALLOW} its parameters"),
    "include-end-case": (
        "error",
        f"only a lower-case 'end' closes an include, not {{word}}; {SWALLOW} parameters",
    ),
    "include-too-long": ("error", "this include has no 'end' within the limit of 4,096 parameters"),
    "include-at-end": ("warning", "this include has no 'end' after {word}; the end of the file closes it"),
    "include-without-path": ("error", "this include names no file"),
    "include-cycle": ("error", "{word} includes itself without end, and the game would crash"),
    "include-depth": ("error", "including {word} goes past the limit of 128 includes within each other"),
    "random-include": ("warning", "today's game does not read a random set as an include's path"),
    "unclosed-set": ("error", "this random set has no ']', as a word of its own, within 4,096 words"),
    "unmatched-end": ("error", "this {plain} has nothing to close, and the game skips it"),
    "left-open": (
        "warning",
        "this {plain} is still open at the end of its file, so it holds for what follows",
    ),
    "rotate-leak": (
        "warning",
        "this template ends without 'rotate 0 0 0', so the game turns all that follows",
    ),
    "nesting-depth": ("error", "this {plain} goes past the limit of 10,000 that are open at once"),
    "bad-scale": ("warning", "a scale must be above 0 on every axis, and the game ignores this one"),
    "far-away": ("error", "this lies, or is scaled, beyond the limit of a million kilometres"),
    "outside-region": ("warning", "this lies over 250 km from the origin, where the game does not see it"),
    "shape-outside-region": ("error", "this shape lies over 250 km from the origin, so the game drops it"),
    "zero-length": ("warning", "this track's ends are less than 5 cm apart, so the game makes it 1 cm long"),
    "flat-triangle": ("warning", "this shape has a triangle with no area, which the game drops"),
    "spare-vertices": ("warning", "this {plain!r} has vertices left over, which the game drops"),
    "bad-light": (
        "error",
        "{word} is no value for a light, and the game crashes if the model has that light",
    ),
    "lost-lights": ("warning", "the game loses 'lights' straight after 'lightcolors'; put 'lights' first"),
    "too-many-lights": ("warning", "a model has 8 lights at most, and the game ignores those from {word} on"),
}


def diagnostic_of(code: str, place: Place, about: str | LoadError, count: int) -> Diagnostic:
    if isinstance(about, LoadError):
        code = "missing-include" if about.code == "not_found" else about.code.replace("_", "-")
        message = about.message + ("; the game goes on without it" if about.code == "not_found" else "")
        return diagnostic_at(place, "error", code, message, count, subject=about.subject)
    severity, message, meant = _in_words(code, about)
    return diagnostic_at(place, severity, code, message, count, subject=about, suggestion=meant)


@lru_cache(256)  # A template's problem is reported by each part that uses it.
def _in_words(code: str, word: str) -> tuple[Severity, str, str | None]:
    """Return a problem's severity, its message, and the word that was probably meant."""
    severity, template = PROBLEMS[code]
    meant = closest(word.lower(), KNOWN_WORDS[code]) if code in KNOWN_WORDS else None
    message = template.format(**_words_for(word, template)) + _hidden_cause(code, word) + hint(meant)
    return severity, message, meant


def _hidden_cause(code: str, word: str) -> str:
    if invisible := next((letter for letter in word if not letter.isprintable()), None):
        return f"; it holds the invisible character U+{ord(invisible):04X}, which does not separate words"
    return f"; {UNFILLED}" if code != "missing-parameter" and PLACEHOLDER.search(word) else ""


def _words_for(word: str, template: str) -> dict[str, object]:
    commas = "; a comma is neither a decimal point nor a separator" if "," in word else ""
    words = {"word": quoted(word), "plain": word.lower(), "value": number_of(word), "commas": commas}
    if "{end}" in template:
        terminator = TERMINATORS.get(word.lower())
        words["end"] = repr(terminator) if terminator else "type"
    return words
