"""The vocabulary of the grammar table.

A rule reads some tokens of a statement, and gives the value of one field of its record. Its first
argument is that field's name. Within `items` or `choice` the name is left out, and the value then
goes to the enclosing rule. Rules are data: `core/fields.pyx` follows them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import inf, nextafter

from msgspec import NODEFAULT, UNSET, Struct
from msgspec.structs import fields, replace

from loaderd.formats.maszyna.core.rules import Flag, Op, Target
from loaderd.formats.maszyna.core.statement import Statement
from loaderd.formats.maszyna.grammar.context import MARKED_FIELDS, Context
from loaderd.scene.records import pack

Function = Callable[[Statement, Context], object]

IGNORED = "_"  # in the place of a field's name: the value is read, and is in no record


class Rule(Struct, frozen=True, gc=False):
    op: Op
    field: str = ""
    # A letter for each token that it reads: w; t if it keeps its case; l if it keeps its semicolons, which
    # only the one value of a node's option can; or ? for any more.
    tokens: str = ""
    children: tuple["Rule", ...] = ()
    word: str = ""
    packed: bytes = b""
    flags: int = 0
    low: float = inf
    high: float = -inf
    function: Function | None = None
    index: int = Target.ENCLOSING  # of the field, once the rule is within a record

    def walk(self) -> Iterator["Rule"]:
        """Yield it and all the rules within it, in the order of the table."""
        waiting = [self]
        while waiting:
            yield (rule := waiting.pop())
            waiting += reversed(rule.children)


# Single fields


def number(field: str = "", *, within: tuple[float, float] = (inf, -inf), then: Rule | None = None) -> Rule:
    """A number. If it lies `within` two bounds, `then` follows, and may give the field another value."""
    return Rule(Op.NUMBER_FIELD, field, "w", (then or NOTHING,), low=within[0], high=within[1])


def below(limit: float) -> tuple[float, float]:
    return -inf, nextafter(limit, -inf)


def integer(field: str = "") -> Rule:
    return Rule(Op.INTEGER, field, "w")


def word(field: str = "", *, any_case: bool = False) -> Rule:
    """A word in lower case. Quoted letters keep their case, unless it is of `any_case`."""
    return Rule(Op.WORD, field, "w", flags=Flag.ANY_CASE * any_case)


def text(field: str = "") -> Rule:
    """A word as it is written."""
    return Rule(Op.TEXT, field, "t")


def material(field: str = "") -> Rule:
    return Rule(Op.MATERIAL, field, "w")


def reference(field: str, kind: str, *, checked: bool = True) -> Rule:
    """A name, as the id that it has among the records of a kind. If `checked`, something must define it."""
    flags = Flag.ANY_CASE * (kind == "event") | Flag.UNCHECKED * (not checked)
    return Rule(Op.REFERENCE, field, "w", word=f"{kind}:", flags=flags)


def vector(field: str = "") -> Rule:
    return items(field, number(), number(), number())


def offset_point(field: str) -> Rule:
    """A point that takes the origin alone."""
    return Rule(Op.OFFSET_POINT, field, "www")


def placed_point(field: str) -> Rule:
    """A point that takes the yaw, the scale and the origin."""
    return Rule(Op.PLACED_POINT, field, "www")


def path(field: str, look: str, flags: int) -> Rule:
    """A track's curve. Its roll adds to the height in the earlier field `look`."""
    return replace(derived(field, Op.PATH, look), tokens="w" * 15, flags=flags)


def phrase(field: str, until: Iterable[str]) -> Rule:
    """All words up to one of some, with spaces between them."""
    return Rule(Op.PHRASE, field, "?", (NOTHING, *_cases(dict.fromkeys(until, NOTHING))))


def function(field: str, read: Function, tokens: str = "?") -> Rule:
    """Whatever a Python function takes from the statement and returns. That is slow, so keep it rare."""
    return Rule(Op.FUNCTION, field, tokens, function=read)


# Fields that take no token


def constant(field: str, value: object) -> Rule:
    return Rule(Op.CONSTANT, field, packed=pack(value))


def target_ids(field: str, kind: str) -> Rule:
    """The event's targets, as references to records of a kind."""
    return Rule(Op.TARGET_IDS, field, word=f"{kind}:")


def derived(field: str, op: Op, *sources: str) -> Rule:
    """A value that `core/geometry.pyx` works out from earlier fields."""
    return Rule(op, field, children=tuple(Rule(Op.SEQUENCE, each) for each in sources))


# Rules made of rules


def sequence(*rules: Rule) -> Rule:
    return Rule(Op.SEQUENCE, "", "".join(rule.tokens for rule in rules), rules)


def items(field: str, *rules: Rule) -> Rule:
    """A list with one item from each rule."""
    return replace(sequence(*rules), op=Op.TUPLE, field=field)


def appended(rule: Rule) -> Rule:
    """Add the rule's value to the list in its field."""
    return replace(rule, flags=rule.flags | Flag.APPENDS)


def choice(field: str, cases: Mapping[str, object], otherwise: Rule, *, any_case: bool = False) -> Rule:
    """If the next word is a case, take it, and go on with its rule or give its value.

    A case such as `none_*` is any word that starts so. An empty first case is the statement's end.
    """
    children = otherwise, *_cases(cases)
    return Rule(Op.CHOICE, field, otherwise.tokens or "?", children, flags=Flag.ANY_CASE * any_case)


def nil_if(rule: Rule, *words: str) -> Rule:
    """Nil for one of some words, such as `none`. A rule that appends then adds nothing."""
    any_case = any(each.flags & Flag.ANY_CASE for each in rule.walk())
    if rule.flags & Flag.APPENDS:
        return choice("", dict.fromkeys(words, NOTHING), rule, any_case=any_case)
    return choice(rule.field, dict.fromkeys(words), replace(rule, field=""), any_case=any_case)


def repeated(*rules: Rule, until: Iterable[str] = (), most: float = inf, any_case: bool = False) -> Rule:
    """Follow the rules again and again, up to the statement's end or one of some words."""
    children = sequence(*rules), *_cases(dict.fromkeys(until, NOTHING))
    return Rule(Op.REPEAT, "", "?", children, high=most, flags=Flag.ANY_CASE * any_case)


def optional(*rules: Rule, until: Iterable[str] = ()) -> Rule:
    return repeated(*rules, until=until, most=1)


def options(cases: Mapping[str, Rule], until: Iterable[str] = ()) -> Rule:
    """Keywords in any order, each with its own fields. Any other word gets a warning."""

    def skip(statement: Statement, context: Context) -> None:
        context.unknown_option(statement, statement.word(), tuple(cases))

    return repeated(choice("", cases, function("", skip)), until=until)


def record(field: str, record_type: type[Struct], *rules: Rule) -> Rule:
    """A map with the keys of a class, in its order. A field that no rule sets has the class's default."""
    config = record_type.__struct_config__
    defaults = {each.name: each.default for each in fields(record_type)}
    defaults = {config.tag_field: config.tag, **defaults} if config.tag_field else defaults
    names, body = list(defaults), sequence(*rules)
    given = list(dict.fromkeys(_fields_in(body)))
    if lacking := [name for name in names if defaults[name] is NODEFAULT and name not in given]:
        raise ValueError(f"no rule gives {record_type.__name__} its {lacking[0]}")
    keys = (
        Rule(
            Op.KEY,
            word=name,
            packed=b"" if defaults[name] in (NODEFAULT, UNSET) else pack(name) + pack(defaults[name]),
            flags=Flag.MARKS * (name in MARKED_FIELDS),
            index=names.index(referring),
        )
        for name, referring in zip(names, dict.fromkeys(given + names), strict=True)
    )
    return Rule(Op.RECORD, field, body.tokens, (_numbered(body, names), *keys))


NOTHING = sequence()
UNUSUAL = Rule(Op.UNUSUAL_RECORD)  # hands the finished record to the statement's `finish`


def _cases(cases: Mapping[str, object]) -> Iterator[Rule]:
    for case, then in cases.items():
        rule = then if isinstance(then, Rule) else constant("", then)
        yield Rule(Op.CASE, "", rule.tokens, (rule,), word=case)


def _fields_in(rule: Rule) -> Iterator[str]:
    if rule.field not in ("", IGNORED):
        yield rule.field
    for child in rule.children if rule.op != Op.RECORD else ():
        yield from _fields_in(child)


def _numbered(rule: Rule, names: list[str]) -> Rule:
    index = {"": Target.ENCLOSING, IGNORED: Target.NOWHERE}.get(rule.field) or names.index(rule.field)
    if rule.op == Op.RECORD:  # Its children are its own fields.
        return replace(rule, index=index)
    return replace(rule, index=index, children=tuple(_numbered(child, names) for child in rule.children))
