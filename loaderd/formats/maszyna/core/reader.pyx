"""One pass over one part.

The reader applies transforms, reads visual nodes and writes records itself. Iterating over it gives only
what needs Python: in the first pass, the statements and records that the grammar leaves to a function;
in both, the includes that may be parts.

The first pass reports every problem but those inside a whole visual node, which the second does.
Where there was no first pass, the second reports all.
"""

cimport cython
from libc.stdint cimport uint32_t, uint64_t

from loaderd.formats.maszyna.core.codes cimport INFRASTRUCTURE_RUN, VISUAL_RUN
from loaderd.formats.maszyna.core.framing cimport Framer, frame_statement
from loaderd.formats.maszyna.core.layer cimport Layer, Row
from loaderd.formats.maszyna.core.models cimport read_model
from loaderd.formats.maszyna.core.records cimport FOR_PYTHON, FULL, UNUSUAL, RecordWriter
from loaderd.formats.maszyna.core.shapes cimport read_lines, read_triangles
from loaderd.formats.maszyna.core.statement cimport Statement, vector_at
from loaderd.formats.maszyna.core.stream cimport (
    AT_FILE_END, AT_PART, AT_VISUALS, Frame, TokenStream, frame_at, source_at,
)
from loaderd.formats.maszyna.core.tokens cimport (
    K_CONFIG, K_DESCRIPTION, K_EVENT, K_LIGHT, K_LOADTRACTION, K_MODEL, K_NODE, K_NONE, K_ROTATE, K_SCALE,
    K_TEST, K_TRIANGLE_FAN, K_TRUE, K_UNKNOWN, K_YES, Token, is_transform, is_visual_type, token_count,
    tokens_in,
)
from loaderd.formats.maszyna.core.transforms cimport Transforms, Vector
from loaderd.scene.buffers cimport hash_bytes
from loaderd.scene.jobs cimport Job

cpdef enum Stop:
    PART = 1
    STATEMENT
    RECORD
    BATCH
    VISUAL_NODE

cdef enum:
    DONE = 0
    BUSY = 100
    NO_RUN = -100
    # Giving up the GIL costs more than a few statements do, whenever another thread wants it.
    STATEMENTS_WITH_GIL = 64
    STATEMENTS_AHEAD = 50_000  # Work ahead may be in vain, so it is bounded.
    # In bytes of expansion: a statement in a template may cost as much as replaying those.
    STATEMENT_COST = 512
    TOKEN_COST = 128  # and as much for each include in its place

cdef tuple STOPS = (None, *Stop)


@cython.final
cdef class Reader(Job):
    cdef readonly TokenStream stream
    cdef readonly Statement statement
    cdef readonly Layer models, triangles, lines
    cdef readonly RecordWriter records  # None in the second pass
    cdef Transforms transforms
    cdef Framer framer
    cdef bint visual, stepwise, reports_all, met_visuals
    cdef int jumped_run
    cdef int stop_ahead  # what its work as a job came to, or else BUSY
    cdef uint32_t nodes

    def __init__(
        self, host, bytes state, depth, chain, chooser, RecordWriter records,
        bint stepwise=False, bint reports_all=False,
    ):
        """Without `records` it is the second pass. With `stepwise`, that stops after each visual node."""
        self.stream = TokenStream(host, depth, chain, records is None and not reports_all)
        self.stream.chooser, self.stream.has_chooser = chooser, chooser is not None
        self.records, self.visual = records, records is None
        self.stepwise, self.reports_all, self.stop_ahead = stepwise, reports_all, BUSY
        self.jumped_run = INFRASTRUCTURE_RUN if self.visual else VISUAL_RUN
        self.transforms = Transforms()
        self.statement = Statement()
        self.statement.stream, self.statement.transforms = self.stream, self.transforms
        self.statement.roll_fix = True
        if state:
            self.restore(state)
        if records is not None:
            records.fields.statement = self.statement
        self.models, self.triangles, self.lines = Layer(1, 9), Layer(3, 8), Layer(2, 3)

    @property
    def state(self):
        """All that one part hands on to the next, as bytes to compare or to give to another reader."""
        cdef char[3] settings = [
            self.stream.skips_traction, self.statement.in_trainset, self.statement.roll_fix
        ]
        return self.transforms.save() + settings[:3]

    cdef int restore(self, bytes state) except -1:
        self.stream.skips_traction, self.statement.in_trainset, self.statement.roll_fix = state[-3:]
        return self.transforms.restore(state)

    @property
    def size(self):
        """The bytes of twins that a pass goes through."""
        return source_at(self.stream, 0).end - source_at(self.stream, 0).start + self.stream.spent

    @property
    def has_visuals(self):
        return self.met_visuals or self.stream.jumped

    cdef int work(self) except -1 nogil:
        self.stop_ahead = self.advance(STATEMENTS_AHEAD)
        return 0

    def __iter__(self):
        return self

    def __next__(self):
        cdef int stop = self.advance(STATEMENTS_WITH_GIL) if self.stop_ahead == BUSY else self.stop_ahead
        self.stop_ahead = BUSY
        if stop == BUSY:
            with nogil:
                stop = self.advance(-1)
        if stop == DONE:
            raise StopIteration
        return STOPS[stop]

    def steps(self):
        """Read every statement, and yield after each: its stop or None, and its site and line."""
        cdef int stop
        cdef const Token* first
        self.jumped_run = NO_RUN
        while (stop := self.advance(1)) != DONE:
            if stop == PART or token_count(&self.stream.statement):
                first = self.statement.tokens
                if stop == PART:
                    first = &self.stream.keyword
                yield None if stop == BUSY else STOPS[stop], self.stream.site_of(first.frame), first.line

    def model(self):
        """After a step of the first pass, return the style and the row of a usable model, or None."""
        if self.statement.tokens.keyword != K_NODE or self.statement.extent.type != K_MODEL:
            return None
        usable = self.statement.extent.closed and read_model(self.statement, self.models)
        return self.models.last_node() if usable else None

    def pending(self):
        """Return the `Included` that the reader stopped at, and its place, depth and chain."""
        cdef TokenStream stream = self.stream
        chain = stream.hash_tokens(
            stream.chain_of(stream.cursor.frame), tokens_in(&stream.arguments) + stream.pending.first_token, 1
        )
        place = stream.place_of(stream.cursor.frame, stream.pending.include_line)
        return stream.sources.included(stream.pending.source), place, stream.pending.depth, chain

    def skip_part(self, bytes state not None):
        """Skip the pending include, which is read as a part of its own and leaves this state."""
        source_at(self.stream, self.stream.pending.source).was_part = True
        self.restore(state)

    def splice(self, bint first_time):
        """Read the pending include as a piece of this part."""
        self.stream.pending.plain = first_time
        self.stream.open_pending()

    def refuse_cycle(self):
        """Skip the pending include, as its file is one of those that led to this part."""
        cdef TokenStream stream = self.stream
        source_at(stream, stream.pending.source).is_ancestor = True
        cdef const Token* path = tokens_in(&stream.arguments) + stream.pending.first_token
        stream.report("include-cycle", &stream.keyword, path)

    cdef int advance(self, Py_ssize_t statements) except -1 nogil:
        cdef int start, stop
        while statements:
            statements -= 1
            start = self.stream.begin(self.jumped_run)
            if start == AT_PART:
                return PART
            if start == AT_VISUALS:
                if self.transforms.is_at_rest():
                    self.stream.skip_pending()
                else:
                    self.stream.open_pending()
                continue
            if start == AT_FILE_END:
                self.transforms.report_leaks(self.stream)
                if not self.stream.leave():
                    return DONE
                continue
            frame_statement(self.stream, &self.framer, &self.statement.extent)
            self.statement.tokens = tokens_in(&self.stream.statement)
            self.statement.at = self.statement.extent.body
            stop = self.read_statement()
            if stop:
                return stop
        return BUSY

    cdef inline int read_statement(self) except -1 nogil:
        cdef const Token* first = self.statement.tokens
        cdef int type = self.statement.extent.type
        cdef bint closed = self.statement.extent.closed
        if type == K_UNKNOWN:
            return self.report_unknown()
        if first.keyword == K_NODE and is_visual_type(type):
            if not closed:
                return self.stream.report("unfinished", first, first + 4)
            return self.read_visual() if self.visual else self.pass_visual()
        if is_transform(first.keyword):
            return self.transform()
        if first.keyword in (K_DESCRIPTION, K_TEST, K_LIGHT):
            return 0 if closed else self.stream.report("unfinished", first, first)
        if first.keyword == K_CONFIG and closed:
            self.read_config()
        if self.visual or (closed and self.stream.skips_traction and self.is_traction()):
            return 0
        return self.hand_over(self.records.write_statement())

    cdef int is_traction(self) except -1 with gil:
        return self.statement.type in ("traction", "tractionpowersource")

    cdef void read_config(self) noexcept nogil:
        """`loadtraction no` drops the wires and power sources after it."""
        cdef const Token* value
        cdef Py_ssize_t at
        for at in range(2, self.statement.extent.end):
            value = self.statement.tokens + at
            if value[-1].keyword == K_LOADTRACTION:
                self.stream.skips_traction = not (value.keyword in (K_TRUE, K_YES) or value.value == 1)

    cdef int report_unknown(self) except -1 nogil:
        cdef const Token* first = self.statement.tokens
        cdef const Token* type = first + self.statement.extent.body - 1
        if first.keyword != K_NODE and first.keyword != K_EVENT:
            return self.stream.report("unknown-word", first, first)
        if self.statement.extent.body < (5 if first.keyword == K_NODE else 3):
            return self.stream.report("unfinished", first, first)
        return self.stream.report("unknown-node" if first.keyword == K_NODE else "unknown-event", first, type)

    cdef inline int transform(self) except -1 nogil:
        cdef const Token* directive = self.statement.tokens
        cdef double neutral = directive.keyword == K_SCALE
        cdef Vector value = Vector(neutral, neutral, neutral)
        if not self.statement.extent.closed:
            self.statement.report_missing_field()
            if directive.keyword == K_ROTATE:
                return 0
            # The level is opened all the same, or its end would close another.
        elif self.statement.extent.end > 1:
            vector_at(self.statement, 1, &value)
        return self.transforms.apply(self.stream, directive, value)

    cdef inline int pass_visual(self) except -1 nogil:
        cdef const Token* tokens = self.statement.tokens
        self.met_visuals = True
        if self.statement.extent.type != K_MODEL or tokens[3].keyword == K_NONE or tokens[2].value < 0:
            return 0
        self.stream.muted = True
        cdef bint usable = read_model(self.statement, self.models)
        self.stream.muted = False
        if not usable:
            return 0
        return self.hand_over(self.records.write_anchor((<Row*>self.models.rows.data).position))

    cdef inline int read_visual(self) except -1 nogil:
        cdef int type = self.statement.extent.type
        cdef bint usable
        self.stream.muted = False
        if type == K_MODEL:
            usable = read_model(self.statement, self.models)
            if usable:
                self.models.finish_node(self.nodes)
        elif type <= K_TRIANGLE_FAN:
            usable = read_triangles(self.statement, self.triangles)
            if usable:
                self.triangles.finish_node(self.nodes)
        else:
            usable = read_lines(self.statement, self.lines)
            if usable:
                self.lines.finish_node(self.nodes)
        self.stream.muted = not self.reports_all
        self.nodes += usable
        return VISUAL_NODE if usable and self.stepwise else 0

    cdef int hand_over(self, int outcome) except -1 nogil:
        """Count a template's statement towards the expansion limit, and stop if Python must finish it."""
        cdef Frame* frame = frame_at(self.stream, self.statement.tokens.frame)
        if not frame.plain:
            self.stream.spend(STATEMENT_COST + TOKEN_COST * (self.statement.extent.end + frame.depth))
        if outcome == FULL:
            return BATCH
        return STATEMENT if outcome == FOR_PYTHON else RECORD if outcome == UNUSUAL else 0


def chain_after(uint64_t chain, str written not None):
    """Return the chain that `pending` gives for an include in a part's own file."""
    cdef bytes folded = written.encode().lower()
    return hash_bytes(chain, <const char*>folded, len(folded))
