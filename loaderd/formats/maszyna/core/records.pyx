"""Gives the records of the first pass their ids, and sorts them by kind into blocks."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memcmp, memcpy

from loaderd.formats.maszyna.core.joins cimport list_ends
from loaderd.formats.maszyna.core.rules cimport Rule, Text
from loaderd.formats.maszyna.core.stream cimport frame_at
from loaderd.formats.maszyna.core.tokens cimport K_EVENT, K_NODE, Token
from loaderd.scene.blocks cimport RecordBlock, Row, add_row
from loaderd.scene.buffers cimport append, as_bytes, hash_bytes, release
from loaderd.scene.packing cimport NIL, skip_value, start_text, take_count, take_text

from xxhash import xxh3_64_intdigest

from loaderd.formats.maszyna.core.joins import Ends

cdef enum:
    EMPTY_TEXT = 0xA0
    HASH_DIGITS = 16
    FULL_PILE = 1 << 18  # bytes. A batch is finished while it is still in the processor's cache.


cdef const char* DIGITS = "0123456789abcdef"  # They also keep the place of an unnamed record's hash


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
        self.tracks = self.by_kind + <int>grammar.kinds.index("track")
        self.wires = self.by_kind + <int>grammar.kinds.index("traction")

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
        cdef size_t first = buffers.data.size
        append(&buffers.data, <const char*>packed, len(packed))
        append(&buffers.references, <const char*>listed, len(listed))
        self.end_record(buffers, first, self.grammar.record_types.index(record_type), is_marked, 0)

    def count(self, str kind):
        """Return how many records of a kind the current batch has."""
        return self.by_kind[<int>self.grammar.kinds.index(kind)].notes.size // sizeof(Note)

    def end_batch(self):
        """Return each kind's name, block, references, notes, marked rows and ends. The next batch starts."""
        cdef KindBuffers* buffers
        cdef int kind
        cdef list found = []
        for kind in range(len(self.grammar.kinds)):
            buffers = self.by_kind + kind
            if buffers.notes.size:
                name_by_content(buffers)
                block = RecordBlock.compressed(&buffers.data, &buffers.ids, &buffers.rows)
                marked = tuple([row for row in (<uint32_t*>buffers.marked.data)[:buffers.marked.size // 4]])
                columns = block, as_bytes(&buffers.references), as_bytes(&buffers.notes), marked
                tips, gaps = as_bytes(&buffers.tips), as_bytes(&buffers.gaps)
                found.append((self.grammar.kinds[kind], *columns, Ends(block, tips, gaps) if tips else None))
                release_buffers(buffers)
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
        append(&buffers.data, record.start, start.packed_id.start - record.start)
        start_text(&buffers.data, kind_size + 1 + rest)
        append(&buffers.data, start.kind.start, kind_size)
        if start.name.start:
            append(&buffers.data, b":", 1)
        else:
            append(&buffers.data, b"#", 1)
        cdef size_t unnamed_id = 0 if start.name.start else buffers.data.size - first
        append(&buffers.data, start.name.start if start.name.start else <const uint8_t*>DIGITS, rest)
        append(&buffers.data, start.packed_id.end, record.end - start.packed_id.end)
        append(&buffers.references, self.references.data, self.references.size)
        self.end_record(buffers, first, form.record_type, self.fields.is_marked, unnamed_id)
        return FULL if buffers.data.size > FULL_PILE else FINISHED

    cdef int end_record(
        self, KindBuffers* buffers, size_t first, int record_type, bint is_marked, size_t unnamed_id
    ) except -1 nogil:
        """The record is the end of the data, from `first` on."""
        cdef const Token* keyword = self.fields.statement.tokens
        cdef uint32_t row = buffers.notes.size // sizeof(Note)
        cdef Bytes record = Bytes(buffers.data.data + first, buffers.data.data + buffers.data.size)
        cdef Bytes id = start_of(record).packed_id
        cdef int32_t site = self.fields.statement.stream.site_of(keyword.frame)
        cdef Note note = Note(buffers.references.size, site, keyword.line, record_type, unnamed_id)
        if not frame_at(self.fields.statement.stream, keyword.frame).plain:
            self.fields.statement.stream.spend(buffers.data.size - first)
        append(&buffers.notes, &note, sizeof(note))
        add_row(&buffers.rows, buffers.data.size, &buffers.ids, take_text(&id))
        if buffers == self.tracks or buffers == self.wires:
            list_ends(record, row, buffers == self.tracks, buffers.data.data, &buffers.tips, &buffers.gaps)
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


cdef int name_by_content(KindBuffers* buffers) except -1:
    """An unnamed record's id ends in a hash of the record as it is with an empty id."""
    cdef const Note* notes = <Note*>buffers.notes.data
    cdef Row* rows = <Row*>buffers.rows.data
    cdef Row before
    cdef uint8_t* record
    cdef uint8_t* id
    cdef uint64_t hash
    cdef size_t row, id_size
    cdef int at
    for row in range(buffers.notes.size // sizeof(Note)):
        if not notes[row].unnamed_id:
            continue
        before = rows[row - 1] if row else Row(0, 0, 0)
        record, id = buffers.data.data + before.end, buffers.ids.data + before.id_end
        hash = xxh3_64_intdigest(with_empty_id(Bytes(record, buffers.data.data + rows[row].end)))
        id_size = rows[row].id_end - before.id_end
        for at in range(HASH_DIGITS):
            id[id_size - 1 - at] = DIGITS[hash >> 4 * at & 15]
        memcpy(record + notes[row].unnamed_id, id + id_size - HASH_DIGITS, HASH_DIGITS)
        rows[row].hash = hash_bytes(0, id, id_size)
    return 0


cdef inline bytes with_empty_id(Bytes record):
    cdef Bytes id = start_of(record).packed_id
    cdef size_t before = id.start - record.start, after = record.end - id.end
    cdef bytes blank = PyBytes_FromStringAndSize(NULL, before + 1 + after)
    cdef uint8_t* room = <uint8_t*>PyBytes_AS_STRING(blank)
    memcpy(room, record.start, before)
    room[before] = EMPTY_TEXT
    memcpy(room + before + 1, id.end, after)
    return blank


cdef void release_buffers(KindBuffers* buffers) noexcept nogil:
    release(&buffers.data)
    release(&buffers.ids)
    release(&buffers.rows)
    release(&buffers.tips)
    release(&buffers.gaps)
    release(&buffers.references)
    release(&buffers.notes)
    release(&buffers.marked)
