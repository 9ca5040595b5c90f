"""Hands the grammar table to the native core, and reads what the core leaves to Python."""

from contextlib import suppress

from msgspec.msgpack import decode
from xxhash import xxh3_64_digest

from loaderd.formats.maszyna.core.rules import Grammar, Op
from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.core.tokens import Role, define_keyword, keyword_for, syntax_table
from loaderd.formats.maszyna.grammar.context import Context
from loaderd.formats.maszyna.grammar.forms import Form
from loaderd.formats.maszyna.grammar.rules import NOTHING, Rule
from loaderd.formats.maszyna.grammar.table import DIRECTIVES, EVENTS, NODES

FORMS = {(form.header, form.keyword): form for form in (*NODES, *EVENTS, *DIRECTIVES)}
ROLES = {"node": Role.NODE_TYPE, "event": Role.EVENT_TYPE, "directive": Role.STARTS_STATEMENT}


def read_statement(statement: Statement, context: Context) -> None:
    """Read a statement that has a function for its form."""
    form = _form_of(statement)
    with suppress(Dropped):
        if form.on_unclosed and not statement.closed:
            form.on_unclosed(statement, context)
        if form.read:
            form.read(statement, context)


def finish_record(statement: Statement, context: Context) -> None:
    """Finish the unusual record that the core has read."""
    record_type, packed, references = context.records.unusual()
    record, finish = decode(packed, type=record_type), _form_of(statement).finish
    with suppress(Dropped):
        context.define(statement, record, references + (finish(record, statement, context) if finish else ()))


def _form_of(statement: Statement) -> Form:
    keyword = statement.keyword
    return (
        FORMS.get(("directive", keyword)) or FORMS["node" if keyword == "node" else "event", statement.type]
    )


def _define_keywords(form: Form) -> None:
    ends = "" if form.header == "event" else form.terminator
    define_keyword(form.keyword, ROLES[form.header], ends, form.fields, form.words, _texts_in(form.tokens))
    if form.terminator not in ("", "end"):  # `end` also closes includes and vertices.
        define_keyword(form.terminator, Role.ENDS_BLOCK if form.header == "directive" else Role.ENDS_NODE)
    for rule in form.rule.walk() if form.rule else ():
        if rule.op == Op.CASE and (texts := _texts_in(rule.tokens)):
            define_keyword(rule.word, texts_after=texts)


def _texts_in(tokens: str) -> int:
    return sum(2 << at for at, letter in enumerate(tokens.partition("?")[0]) if letter == "t")


def _compile() -> Grammar:
    grammar = Grammar(list(dict.fromkeys(form.record_type for form in FORMS.values() if form.record_type)))
    for keyword in ("node", "event"):
        define_keyword(keyword, Role.STARTS_STATEMENT)
    for form in FORMS.values():
        _define_keywords(form)
        if form.rule:
            words = (*form.unusual_in_name, "(p")
            marks = Rule(NOTHING.op, children=tuple(Rule(Op.CASE, word=word) for word in words))
            grammar.add(form.header, form.keyword, form.rule, marks, form.on_unclosed, form.record_type)
    return grammar


GRAMMAR = _compile()
LIST_OPTIONS = {
    keyword_for(rule.word): keyword_for(form.keyword)
    for form in NODES
    for rule in (form.rule.walk() if form.rule else ())
    if rule.op == Op.CASE and rule.tokens == "l"
}
SYNTAX_HASH = xxh3_64_digest(syntax_table())
