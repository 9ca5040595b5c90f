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


cdef const char* HASH_ROOM = "0123456789abcdef"  # keeps the place of an unnamed record's hash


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
            release_buffers(self.by_kind + kind)

    def unusual(self):
        """Return the class, the bytes and the references of the record that waits to be finished."""
        references = as_bytes(&self.references).decode().split("\0")[:-1]
        return self.grammar.record_types[self.record_type], as_bytes(&self.packed), tuple(references)

    def add(self, str kind, record_type, bytes packed not None, references, bint is_marked):
        """Add a record that Python made from the current statement. It has its id."""
        cdef KindBuffers* buffers = self.by_kind + <int>self.grammar.kinds.index(kind)
        cdef bytes listed = "".join([f"{id}\0" for id in references]).encode()
        append(&buffers.data, <const char*>packed, len(packed))
        append(&buffers.references, <const char*>listed, len(listed))
        self.end_record(buffers, self.grammar.record_types.index(record_type), is_marked, 0)

    def count(self, str kind):
        """Return how many records of a kind the current batch has."""
        return self.by_kind[<int>self.grammar.kinds.index(kind)].notes.size // sizeof(Note)

    def end_batch(self):
        """Return each kind's name, block, references, notes and marked rows, and start the next batch."""
        cdef KindBuffers* buffers
        cdef int kind
        cdef list found = []
        for kind in range(len(self.grammar.kinds)):
            buffers = self.by_kind + kind
            if buffers.notes.size:
                marked = tuple([
                    (<uint32_t*>buffers.marked.data)[at] for at in range(buffers.marked.size // 4)
                ])
                columns = block_of(buffers), as_bytes(&buffers.references), as_bytes(&buffers.notes), marked
                found.append((self.grammar.kinds[kind], *columns))
                buffers.data.size = buffers.ends.size = buffers.references.size = 0
                buffers.notes.size = buffers.marked.size = 0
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

        cdef KindBuffers* buffers = self.by_kind + form.kind
        cdef size_t first = buffers.data.size, kind_size = start.kind.end - start.kind.start
        cdef size_t rest = start.name.end - start.name.start if start.name.start else HASH_DIGITS
        if buffers.data.capacity == 0:
            grow(&buffers.data, FIRST_PILE)
        append(&buffers.data, record.start, start.packed_id.start - record.start)
        start_text(&buffers.data, kind_size + 1 + rest)
        append(&buffers.data, start.kind.start, kind_size)
        if start.name.start:
            append(&buffers.data, b":", 1)
        else:
            append(&buffers.data, b"#", 1)
        cdef size_t unnamed_id = 0 if start.name.start else buffers.data.size - first
        append(&buffers.data, start.name.start if start.name.start else <const uint8_t*>HASH_ROOM, rest)
        append(&buffers.data, start.packed_id.end, record.end - start.packed_id.end)
        append(&buffers.references, self.references.data, self.references.size)
        self.end_record(buffers, form.record_type, self.fields.is_marked, unnamed_id)
        return FULL if buffers.data.size > FULL_PILE else FINISHED

    cdef int end_record(
        self, KindBuffers* buffers, int record_type, bint is_marked, size_t unnamed_id
    ) except -1 nogil:
        cdef const Token* first = self.fields.statement.tokens
        cdef uint32_t row = buffers.notes.size // sizeof(Note)
        cdef uint64_t end = buffers.data.size
        cdef uint64_t size = end - ((<uint64_t*>buffers.ends.data)[row - 1] if row else 0)
        cdef int32_t site = self.fields.statement.stream.site_of(first.frame)
        cdef Note note = Note(buffers.references.size, site, first.line, record_type, unnamed_id)
        if not frame_at(self.fields.statement.stream, first.frame).plain:
            self.fields.statement.stream.spend(size)
        append(&buffers.notes, &note, sizeof(note))
        append(&buffers.ends, &end, sizeof(end))
        return append(&buffers.marked, &row, sizeof(row)) if is_marked else 0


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
    cdef bint is_named = record.start < record.end and record.start[0] != NIL
    start.name = take_text(&record) if is_named else Bytes(NULL, NULL)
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


cdef RecordBlock block_of(KindBuffers* buffers):
    """An unnamed record's id is a hash of the record as it is with an empty id."""
    cdef BlockBuilder builder = BlockBuilder()
    cdef Buffer blank = Buffer(NULL, 0, 0)
    cdef Note* notes = <Note*>buffers.notes.data
    cdef Bytes record = Bytes(buffers.data.data, buffers.data.data), id
    cdef bytes digits
    cdef size_t row
    builder.data, buffers.data = buffers.data, Buffer(NULL, 0, 0)
    try:
        grow(&builder.rows, buffers.notes.size)
        grow(&builder.ids, buffers.notes.size)
        for row in range(buffers.notes.size // sizeof(Note)):
            builder.data.size = (<uint64_t*>buffers.ends.data)[row]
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
        buffers.data, builder.data = builder.data, buffers.data
        release(&blank)


cdef void release_buffers(KindBuffers* buffers) noexcept nogil:
    release(&buffers.data)
    release(&buffers.ends)
    release(&buffers.references)
    release(&buffers.notes)
    release(&buffers.marked)
