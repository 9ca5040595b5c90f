"""`condition {test}`, at the end of an event."""

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar.context import Context
from loaderd.scene.diagnostics import quoted

LIST_ENDS = ("", "randomdelay", "departuredelay")
TESTS = ("trackoccupied", "trackfree", "probability", "memcompare", "memcompareex")
MODES = ("all", "any", "none")
OPERATORS = ("==", "!=", "<", ">", "<=", ">=")


class Comparison(Struct, gc=False):
    operator: str
    value: str | float


class CellComparison(Struct, gc=False):
    """A field that is None is not compared."""

    mode: str
    text: Comparison | None
    value1: Comparison | None
    value2: Comparison | None


class Condition(Struct, gc=False):
    """All of its tests must pass. `tracks` and `cells` are the event's targets, as those tests read them."""

    track_occupied: bool = False
    track_free: bool = False
    tracks: tuple[str, ...] = ()
    probability: float | None = None
    compare: CellComparison | None = None
    cells: tuple[str, ...] = ()


def read_condition(statement: Statement, context: Context, targets: tuple[str, ...]) -> Condition | None:
    if not statement.accept("condition"):
        return None
    condition = Condition()
    while statement.peek() not in LIST_ENDS:
        match test := statement.word():
            case "trackoccupied":
                condition.track_occupied = True
            case "trackfree":
                condition.track_free = True
            case "probability" | "propability":
                condition.probability = chance = statement.number()
                if not 0 <= chance <= 1:
                    context.unknown_value(statement, f"a probability is from 0 to 1, not {chance:g}")
            case "memcompare":
                condition.compare = _read_comparison(statement, context, "all", "==")
            case "memcompareex":
                condition.compare = _read_comparison(statement, context, _one_of(statement, context, MODES))
            case _:
                context.unknown_option(statement, test, TESTS)
    if condition.track_occupied or condition.track_free:
        condition.tracks = tuple([f"track:{name}" for name in targets])
    if condition.compare:
        condition.cells = tuple([f"memcell:{name}" for name in targets])
    return condition


def _read_comparison(statement: Statement, context: Context, mode: str, operator: str = "") -> CellComparison:
    fields = [
        None
        if statement.accept("*")
        else Comparison(operator or _one_of(statement, context, OPERATORS), read())
        for read in (statement.text, statement.number, statement.number)
    ]
    return CellComparison(mode, *fields)


def _one_of(statement: Statement, context: Context, words: tuple[str, ...]) -> str:
    word = statement.word()
    if word not in words:
        message = f"memcompareex needs one of {' '.join(words)} where it has {quoted(word)}"
        context.diagnostics.error("bad-comparison", statement.place, message)
        raise Dropped
    return word
