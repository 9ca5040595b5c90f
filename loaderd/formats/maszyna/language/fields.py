"""Says what each word of a statement is, by following the grammar table over it as the core does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from loaderd.formats.language import in_words
from loaderd.formats.maszyna.core.rules import Op
from loaderd.formats.maszyna.grammar.forms import Form
from loaderd.formats.maszyna.grammar.nodes import Node
from loaderd.formats.maszyna.grammar.rules import IGNORED, Rule, number, sequence, vector, word
from loaderd.formats.maszyna.grammar.statements import FORMS
from loaderd.formats.maszyna.language import glossary
from loaderd.formats.maszyna.language.probing import MAX_PROBED_WORDS, FieldPath, probe
from loaderd.formats.maszyna.language.statements import HEADERS, Word, Written

ONE_WORD = (Op.NUMBER_FIELD, Op.INTEGER, Op.WORD, Op.TEXT, Op.MATERIAL, Op.REFERENCE, Op.TARGETS)
NO_NAME = ("none", "*")
RANGES = [name for name in Node.__struct_fields__ if name.startswith("range_")]
NODE_HEADER = sequence(*map(number, RANGES), word("name"), word("type"))


@dataclass
class Field:
    word: Word
    path: FieldPath = ()  # the names of its field and of those around it, and its place in a list
    kinds: list[str] = field(default_factory=list)  # of the record or the file that it names
    keywords: list[str] = field(default_factory=list)  # those that may stand in its place
    defines: bool = False
    is_number: bool = False
    is_keyword: bool = False

    @property
    def name(self) -> str:
        return next((part for part in reversed(self.path) if isinstance(part, str)), "")

    def unit(self, form: Form | None) -> str | None:
        own = glossary.UNITS.get(f"{form.keyword if form else ''}.{self.name}")
        return glossary.UNITS.get(self.name) if own is None else own

    def label(self, form: Form | None) -> str:
        if self.name == IGNORED or not self.path:
            return "a keyword" if self.is_keyword else "not used" if self.path else ""
        unit = self.unit(form) or ""
        is_vector = unit.startswith(("m", "degrees")) or self.name in ("normal", "scale")
        parts = [
            part if isinstance(part, str) else "xyz"[part] if is_vector and part < 3 else str(part + 1)
            for part in self.path
        ]
        return in_words(" ".join(parts), "" if self.is_keyword else unit)


def fields_of(statement: Written, in_trainset: bool = False) -> list[Field]:
    """Return a field for each word of its body. What cannot be told is left empty."""
    form, walk = statement.form, _Walk(statement.body, in_trainset)
    if statement.keyword == "include":
        for at, each in enumerate(walk.fields):
            each.path, each.kinds = ((f"parameter (p{at})",), []) if at else (("path",), [glossary.INCLUDE])
    elif statement.keyword == "node":
        walk.follow(NODE_HEADER, ())
        if form:
            walk.read_node(form)
    elif statement.keyword == "event":
        walk.follow(form.rule if form and form.rule else sequence(word("name"), word("event_type")), ())
    elif form and form.read:
        walk.call(form.read, ())
    elif form and form.fields:
        walk.follow(vector(form.keyword), ())
    if size := HEADERS.get(statement.keyword):
        for type in walk.fields[size - 2 : size - 1]:
            type.keywords = [keyword for header, keyword in FORMS if header == statement.keyword]
    record_type = form and form.record_type
    for each in walk.fields:
        if record_type and each.path == ("name",):
            each.kinds, each.defines = [str(record_type.__struct_config__.tag)], True
    return walk.fields


class _Walk:
    def __init__(self, words: list[Word], in_trainset: bool) -> None:
        self.fields = [Field(each) for each in words]
        self._at = 0
        self._in_trainset = in_trainset
        self._targets: Field | None = None

    def read_node(self, form: Form) -> None:
        """Its header has been read, with which a node's rule starts too."""
        if form.rule:
            for rule in form.rule.children[0].children[len(NODE_HEADER.children) :]:
                self.follow(rule, ())
        elif form.read:
            self.call(form.read, ())
        else:
            self.follow(glossary.SHAPES[form.terminator], ())

    def follow(self, rule: Rule, path: FieldPath) -> None:
        path = (*path, rule.field) if rule.field else path
        if rule.op == Op.TARGET_IDS and self._targets:
            self._targets.kinds.append(rule.word.removesuffix(":"))
        elif rule.op in (Op.SEQUENCE, Op.TUPLE, Op.RECORD):
            for at, child in enumerate(rule.children[: 1 if rule.op == Op.RECORD else None]):
                self.follow(child, (*path, at) if rule.op == Op.TUPLE else path)
        elif self._at >= len(self.fields):
            return
        elif rule.op in ONE_WORD:
            self._take(rule, path)
        elif rule.op == Op.CHOICE:
            self._choose(rule, path)
        elif rule.op == Op.REPEAT:
            rounds, at = 0, -1
            while rounds < rule.high and at < self._at < len(self.fields) and not self._case(rule):
                rounds, at = rounds + 1, self._at
                self.follow(rule.children[0], path)
        elif rule.op == Op.PHRASE:
            while self._at < len(self.fields) and not self._case(rule):
                self._take(rule, path)
        elif rule.op in (Op.OFFSET_POINT, Op.PLACED_POINT):
            self.follow(vector(), path)
        elif rule.op in (Op.PATH, Op.MODEL_POSITION):
            self.follow(glossary.PATH if rule.op == Op.PATH else glossary.MODEL, ())
        elif rule.function and rule.tokens:
            self.call(rule.function, path)

    def call(self, function: Callable[[Any, Any], object], path: FieldPath) -> None:
        rest = self.fields[self._at : self._at + MAX_PROBED_WORDS]
        found = probe(function, [each.word.folded for each in rest], self._in_trainset)
        for each, (inner, kind, keywords) in zip(rest, found, strict=False):
            each.path, each.is_keyword = (*path, *inner), each.word.folded in keywords
            each.keywords += keywords
            if kind := kind or glossary.NAMED_KINDS.get(each.name, ""):
                each.kinds = [kind]
        self._at += len(found)

    def _take(self, rule: Rule, path: FieldPath) -> None:
        taken = self.fields[self._at]
        taken.path, taken.is_number = path, rule.op in (Op.NUMBER_FIELD, Op.INTEGER)
        if rule.op == Op.REFERENCE:
            taken.kinds = [rule.word.removesuffix(":")]
        elif rule.op == Op.MATERIAL:
            taken.kinds = [glossary.MATERIAL]
        elif rule.op == Op.TARGETS:
            self._targets = taken
        self._at += 1

    def _choose(self, rule: Rule, path: FieldPath) -> None:
        chosen = self.fields[self._at]
        chosen.keywords += [case.word for case in rule.children[1:] if not _is_pattern(case)]
        if not (case := self._case(rule)):
            self.follow(rule.children[0], path)
        elif case.word in NO_NAME and rule.children[0].op in ONE_WORD:
            self.follow(rule.children[0], path)  # It is that field, with no value.
        else:
            chosen.path, chosen.is_keyword = path, True
            self._at += 1
            self.follow(case.children[0], path)

    def _case(self, rule: Rule) -> Rule | None:
        written = self.fields[self._at].word.folded
        for case in rule.children[1:]:
            if (written and written == case.word) or (
                _is_pattern(case) and written.startswith(case.word[:-1])
            ):
                return case
        return None


def _is_pattern(case: Rule) -> bool:
    return len(case.word) > 1 and case.word.endswith("*")
