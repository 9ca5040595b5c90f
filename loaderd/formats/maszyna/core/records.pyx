"""Gives the records of the first pass their ids, and sorts them by kind into blocks."""

cimport cython
from libc.string cimport memcmp, memcpy

from loaderd.formats.maszyna.core.rules cimport Rule, Text
from loaderd.formats.maszyna.core.stream cimport frame_at
from loaderd.formats.maszyna.core.tokens cimport K_EVENT, K_NODE, Token
from loaderd.scene.blocks cimport BlockBuilder, RecordBlock
from loaderd.scene.buffers cimport append, as_bytes, grow, release
from loaderd.scene.packing cimport NIL, skip_value, start_text, take_count, take_text

from xxhash import xxh3_64_hexdigest

cdef enum:
    HASH_DIGITS = 16
    FIRST_PILE = 1 << 15
    FULL_PILE = 1 << 18  # bytes. The next batch then uses the same memory, while it is in the cache.


# Every record starts with its kind, its id and its name.
cdef struct Start:
    Bytes kind
    Bytes packed_id
    Bytes name  # its start is NULL for nil


@cython.final
cdef class RecordWriter:
    def __init__(self, Grammar grammar not None, context, bint checks_materials):
        if len(grammar.kinds) > MAX_KINDS:
            raise ValueError("there are too many kinds of record")
        self.grammar, self.fields = grammar, FieldReader()
        self.fields.context, self.fields.checks_materials = context, checks_materials

    def __dealloc__(self):
        cdef int kind
        release(&self.packed)
        release(&self.references)
        for kind in range(MAX_KINDS):
            release_pile(self.piles + kind)

    def unusual(self):
        """Return the class, the bytes and the references of the record that waits to be finished."""
        references = as_bytes(&self.references).decode().split("\0")[:-1]
        return self.grammar.record_types[self.record_type], as_bytes(&self.packed), tuple(references)

    def add(self, str kind, record_type, bytes packed not None, references, bint is_marked):
        """Add a record that Python made from the current statement. It has its id."""
        cdef Pile* pile = self.piles + <int>self.grammar.kinds.index(kind)
        cdef bytes listed = "".join([f"{id}\0" for id in references]).encode()
        append(&pile.data, <const char*>packed, len(packed))
        append(&pile.references, <const char*>listed, len(listed))
        self.end_record(pile, self.grammar.record_types.index(record_type), is_marked, 0)

    def count(self, str kind):
        """Return how many records of a kind the current batch has."""
        return self.piles[<int>self.grammar.kinds.index(kind)].notes.size // sizeof(Note)

    def end_batch(self):
        """Return each kind's name, block, references, notes and marked rows, and start the next batch."""
        cdef Pile* pile
        cdef int kind
        cdef list found = []
        for kind in range(len(self.grammar.kinds)):
            pile = self.piles + kind
            if pile.notes.size:
                marked = tuple([(<uint32_t*>pile.marked.data)[at] for at in range(pile.marked.size // 4)])
                columns = block_of(pile), as_bytes(&pile.references), as_bytes(&pile.notes), marked
                found.append((self.grammar.kinds[kind], *columns))
                pile.data.size = pile.ends.size = pile.references.size = pile.notes.size = pile.marked.size = 0
        return found

    cdef int write_statement(self) except -1 nogil:
        cdef int keyword = self.fields.statement.tokens.keyword
        cdef const Form* form = &self.grammar.nodes[0] if keyword == K_NODE else &self.grammar.events[0]
        form += <uint8_t>self.fields.statement.extent.type
        if keyword not in (K_NODE, K_EVENT) or form.rule == NULL:
            return FOR_PYTHON
        self.fields.discarded.packed.size = 0
        if self.fields.statement.extent.closed or self.fields.call(form.on_unclosed, &self.fields.discarded):
            return self.write(form)
        return FINISHED

    cdef int write_anchor(self, Vector position) except -1 nogil:
        self.fields.model_position = position
        return self.write(&self.grammar.anchor)

    cdef int write(self, const Form* form) except -1 nogil:
        self.fields.statement.at = 1
        self.fields.is_unusual = self.fields.is_marked = False
        self.fields.used = self.packed.size = self.references.size = 0
        if not self.fields.read_record(form.rule, &self.packed, &self.references):
            return FINISHED
        cdef Bytes record = Bytes(self.packed.data, self.packed.data + self.packed.size)
        cdef Start start = start_of(record)
        self.record_type = form.record_type
        if self.fields.is_unusual or holds_any(start.name, form.marks):
            return UNUSUAL

        cdef Pile* pile = self.piles + form.kind
        cdef size_t first = pile.data.size, kind_size = start.kind.end - start.kind.start
        cdef size_t rest = start.name.end - start.name.start if start.name.start else HASH_DIGITS
        if pile.data.capacity == 0:
            grow(&pile.data, FIRST_PILE)
        append(&pile.data, record.start, start.packed_id.start - record.start)
        start_text(&pile.data, kind_size + 1 + rest)
        append(&pile.data, start.kind.start, kind_size)
        if start.name.start:
            append(&pile.data, b":", 1)
        else:
            append(&pile.data, b"#", 1)
        cdef size_t unnamed_id = 0 if start.name.start else pile.data.size - first
        append(&pile.data, start.name.start if start.name.start else <const uint8_t*>b"0123456789abcdef", rest)
        append(&pile.data, start.packed_id.end, record.end - start.packed_id.end)
        append(&pile.references, self.references.data, self.references.size)
        self.end_record(pile, form.record_type, self.fields.is_marked, unnamed_id)
        return FULL if pile.data.size > FULL_PILE else FINISHED

    cdef int end_record(self, Pile* pile, int record_type, bint is_marked, size_t unnamed_id) except -1 nogil:
        cdef const Token* first = self.fields.statement.tokens
        cdef uint32_t row = pile.notes.size // sizeof(Note)
        cdef uint64_t end = pile.data.size, size = end - ((<uint64_t*>pile.ends.data)[row - 1] if row else 0)
        cdef int32_t site = self.fields.statement.stream.site_of(first.frame)
        cdef Note note = Note(pile.references.size, site, first.line, record_type, unnamed_id)
        if not frame_at(self.fields.statement.stream, first.frame).plain:
            self.fields.statement.stream.spend(size)
        append(&pile.notes, &note, sizeof(note))
        append(&pile.ends, &end, sizeof(end))
        return append(&pile.marked, &row, sizeof(row)) if is_marked else 0


cdef inline Start start_of(Bytes record) noexcept nogil:
    cdef Start start
    take_count(&record)
    take_text(&record)
    start.kind = take_text(&record)
    take_text(&record)
    start.packed_id.start = record.start
    skip_value(&record)
    start.packed_id.end = record.start
    take_text(&record)
    start.name = take_text(&record) if record.start < record.end and record.start[0] != NIL else Bytes(NULL, NULL)
    return start


cdef inline bint holds_any(Bytes name, const Rule* marks) noexcept nogil:
    cdef const uint8_t* at = name.start
    cdef Text word
    cdef int index
    while at < name.end:
        for index in range(marks.child_count):
            word = marks.children[index].word
            if at[0] == word.start[0] and <size_t>(name.end - at) >= word.size:
                if not memcmp(at, word.start, word.size):
                    return True
        at += 1
    return False


cdef RecordBlock block_of(Pile* pile):
    """An unnamed record's id is a hash of the record as it is with an empty id."""
    cdef BlockBuilder builder = BlockBuilder()
    cdef Buffer blank = Buffer(NULL, 0, 0)
    cdef Note* notes = <Note*>pile.notes.data
    cdef Bytes record = Bytes(pile.data.data, pile.data.data), id
    cdef bytes digits
    cdef size_t row
    builder.data, pile.data = pile.data, Buffer(NULL, 0, 0)
    try:
        grow(&builder.rows, pile.notes.size)
        grow(&builder.ids, pile.notes.size)
        for row in range(pile.notes.size // sizeof(Note)):
            builder.data.size = (<uint64_t*>pile.ends.data)[row]
            record = Bytes(record.end, builder.data.data + builder.data.size)
            id = start_of(record).packed_id
            if notes[row].unnamed_id:
                blank.size = 0
                append(&blank, record.start, id.start - record.start)
                start_text(&blank, 0)
                append(&blank, id.end, record.end - id.end)
                digits = xxh3_64_hexdigest(blank.data[:blank.size]).encode()
                memcpy(<uint8_t*>record.start + notes[row].unnamed_id, <const char*>digits, HASH_DIGITS)
            builder.end_record(take_text(&id))
        return builder.finish()
    finally:
        pile.data, builder.data = builder.data, pile.data
        release(&blank)


cdef void release_pile(Pile* pile) noexcept nogil:
    release(&pile.data)
    release(&pile.ends)
    release(&pile.references)
    release(&pile.notes)
    release(&pile.marked)
