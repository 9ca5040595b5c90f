"""The entries of the grammar table, and what all nodes and all events have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from loaderd.formats.maszyna.core.rules import Op
from loaderd.formats.maszyna.core.statement import Statement
from loaderd.formats.maszyna.grammar import events
from loaderd.formats.maszyna.grammar.context import Context, References
from loaderd.formats.maszyna.grammar.rules import (
    IGNORED,
    NOTHING,
    Function,
    Rule,
    below,
    choice,
    constant,
    nil_if,
    number,
    options,
    record,
    sequence,
    target_ids,
    word,
)
from loaderd.scene.records import Record

Read = Callable[[Statement, Context], None]
Finish = Callable[[Any, Statement, Context], References]


def drop(statement: Statement, context: Context) -> None:
    statement.drop_unfinished()


@dataclass(frozen=True)
class Form:
    """One kind of statement. Its record comes from its `rule`, or else from the function `read`."""

    header: Literal["node", "event", "directive"]
    keyword: str
    terminator: str  # empty for a directive with a fixed number of `fields`
    record_type: type[Record] | None = None
    rule: Rule | None = None
    tokens: str = ""  # those that follow the keyword, as in `Rule.tokens`
    read: Read | None = None
    on_unclosed: Function | None = drop  # what is done first with one that lacks its end
    fields: int = 0
    words: int = 0  # how many of those fields, at the start, are names

    # A record is unusual if its rule says so, or if its name holds one of some texts. `finish` then
    # gets it, may change it, and returns what else it refers to.
    unusual_in_name: tuple[str, ...] = ()
    finish: Finish | None = None


def node(type: str, terminator: str, record_type: type[Record], *fields: Rule, **more: Any) -> Form:
    ranges = [
        number(field) if field in record_type.__struct_fields__ else word(IGNORED)
        for field in ("range_max", "range_min")
    ]
    rule = record("", record_type, *ranges, nil_if(word("name"), "none"), word(IGNORED), *fields)
    return Form("node", type, terminator, record_type, rule, sequence(*fields).tokens, **more)


def event(
    type: str,
    target_kind: str | None,
    record_type: type[events.Event],
    *fields: Rule,
    without_target: Rule = NOTHING,
) -> Form:
    body = sequence(
        number("delay", within=below(0), then=constant("queued", True)),
        choice("targets", {"none": without_target}, Rule(Op.TARGETS, "", "w")),
        target_ids("target_ids", target_kind) if target_kind else NOTHING,
        *fields,
        options({"randomdelay": number("random_delay"), "departuredelay": number("departure_delay")}),
    )
    rule = record("", record_type, word("name", any_case=True), word("event_type"), body)
    return Form(
        "event",
        type,
        "endevent",
        record_type,
        rule,
        body.tokens,
        unusual_in_name=(":", "none_", "onstart"),
        finish=events.finish_event,
    )


def directive(
    keyword: str,
    record_type: type[Record] | None = None,
    read: Read | None = None,
    *,
    fields: int | None = None,
    words: int = 0,
) -> Form:
    """Without a number of `fields`, it ends at `end` and its keyword, written as one word."""
    if fields is None:
        return Form("directive", keyword, f"end{keyword}", record_type, read=read)
    return Form(
        "directive", keyword, "", record_type, read=read, on_unclosed=None, fields=fields, words=words
    )
