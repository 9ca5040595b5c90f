"""Follows the grammar's rules over one statement, and packs its record.

Fields are read in the order of the statement, each into its own `Value`, and are then written in the
order of the record. Every function returns whether the statement can still be used.
"""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcmp

from loaderd.formats.maszyna.core.geometry cimport pack_vector, read_path, sag_of, spans_of
from loaderd.formats.maszyna.core.rules cimport ANY_CASE, APPENDS, ENCLOSING, MARKS, UNCHECKED, Op, Text
from loaderd.formats.maszyna.core.statement cimport number_at
from loaderd.formats.maszyna.core.tokens cimport CAPITALS, SHORT_SIZE, Token, lower, spell
from loaderd.formats.maszyna.core.transforms cimport offset, placed
from loaderd.scene.buffers cimport append, append_padded, as_bytes, release
from loaderd.scene.packing cimport pack_float, pack_integer, pack_text, start_array, start_map, start_text

from loaderd.formats.maszyna.core.statement import Dropped
from loaderd.scene.records import pack

cdef enum:
    TARGETS_INDEX = 4  # event name type delay targets


@cython.final
cdef class FieldReader:
    def __dealloc__(self):
        cdef int index
        for index in range(MAX_FIELDS):
            release(&self.values[index].packed)
            release(&self.values[index].references)
        release(&self.discarded.packed)
        release(&self.discarded.references)
        release(&self.text)

    cdef int read_record(self, const Rule* rule, Buffer* packed, Buffer* references) except -1 nogil:
        """A record's first child reads its fields, and the others are its keys."""
        cdef const Rule* keys = rule.children + 1
        cdef int count = rule.child_count - 1, present = 0, index
        cdef Value* fields = self.values + self.used
        cdef Value* value
        if self.used + count > MAX_FIELDS:
            refuse_nesting()
        for index in range(count):
            clear(fields + index)
        self.used += count
        cdef bint usable = self.read(rule.children, fields, &self.discarded)
        self.used -= count
        if not usable:
            return False
        for index in range(count):
            present += fields[index].packed.size + keys[index].packed.size != 0
        start_map(packed, present)
        for index in range(count):
            value = fields + index
            if value.packed.size:
                append_padded(packed, keys[index].word.start, keys[index].word.size)
                if value.items:
                    start_array(packed, value.items)
                append_padded(packed, value.packed.data, value.packed.size)
                self.is_marked |= keys[index].flags & MARKS
            elif keys[index].packed.size:  # its key and its default
                append_padded(packed, keys[index].packed.start, keys[index].packed.size)
            value = fields + keys[index].field  # References go in the order of the statement.
            if value.references.size:
                append_padded(references, value.references.data, value.references.size)
        return True

    cdef int read(self, const Rule* rule, Value* fields, Value* out) except -1 nogil:
        cdef int index
        if rule.field != ENCLOSING:
            out = fields + rule.field if rule.field >= 0 else &self.discarded
            if rule.flags & APPENDS and rule.field >= 0:
                out.items += 1
            else:
                clear(out)
        if rule.op == Op.SEQUENCE or rule.op == Op.TUPLE:
            if rule.op == Op.TUPLE:
                start_array(&out.packed, rule.child_count)
            for index in range(rule.child_count):
                if not self.read(rule.children + index, fields, out):
                    return False
            return True
        if rule.op == Op.CHOICE:
            index = matching_case(self, rule)
            self.statement.at += index > 0 and rule.children[index].word.size > 0
            return self.read(rule.children[index].children if index else rule.children, fields, out)
        if rule.op == Op.REPEAT:
            return repeat(self, rule, fields, out)
        if rule.op == Op.RECORD:
            return self.read_record(rule, &out.packed, &out.references)
        if rule.op == Op.CONSTANT:
            append_padded(&out.packed, rule.packed.start, rule.packed.size)
        elif rule.op == Op.FUNCTION:
            return self.call(rule.function, out)
        elif rule.op == Op.UNUSUAL_RECORD:
            self.is_unusual = True
        elif rule.op == Op.TARGET_IDS:
            pack_targets(self, rule, out)
        elif rule.op == Op.PHRASE:
            pack_phrase(self, rule, out)
        elif rule.op == Op.MODEL_POSITION:
            pack_vector(&out.packed, self.model_position)
        elif rule.op == Op.SAG:
            pack_float(&out.packed, sag_of(rule, fields))
        elif rule.op == Op.SPANS:
            pack_integer(&out.packed, spans_of(rule, fields))
        elif rule.op == Op.PATH:
            return read_path(self.statement, rule.flags, &out.packed, &fields[rule.children.field].packed)
        elif rule.op == Op.OFFSET_POINT or rule.op == Op.PLACED_POINT:
            return read_point(self.statement, rule, out)
        else:
            return read_token(self, rule, fields, out)
        return True

    cdef int call(self, void* function, Value* out) except -1 with gil:
        try:
            value = (<object>function)(self.statement, self.context)
        except Dropped:
            return False
        cdef bytes packed = pack(value)
        append(&out.packed, <const char*>packed, len(packed))
        return True

    cdef int check_material(self) except -1 with gil:
        self.context.assets.material(as_bytes(&self.text).decode(), self.statement)
        return 0


cdef inline void clear(Value* value) noexcept nogil:
    value.packed.size = value.references.size = value.items = 0


cdef int refuse_nesting() except -1 with gil:
    raise ValueError("the grammar's records have too many fields")


cdef inline int read_token(FieldReader self, const Rule* rule, Value* fields, Value* out) except -1 nogil:
    cdef Py_ssize_t at = self.statement.at
    cdef const Token* token = self.statement.tokens + at
    cdef double number
    cdef int32_t integer = 0
    if at >= self.statement.extent.end:
        self.statement.report_missing_field()
        return False
    self.statement.at += 1
    if rule.op == Op.NUMBER_FIELD:
        number = number_at(self.statement, at)
        pack_float(&out.packed, number)
        return not rule.low <= number <= rule.high or self.read(rule.children, fields, out)
    if rule.op == Op.INTEGER:
        self.statement.read_integer(token, &integer)
        pack_integer(&out.packed, integer)
    elif rule.op == Op.TARGETS:
        pack_targets(self, rule, out)
    else:
        self.text.size = 0
        append_word(&self.text, token, rule.op != Op.TEXT, rule.flags & ANY_CASE)
        if rule.op == Op.MATERIAL:
            if self.checks_materials:
                self.check_material()
            for at in range(<Py_ssize_t>self.text.size):
                if self.text.data[at] == c'\\':
                    self.text.data[at] = c'/'
        pack_name(rule, <const char*>self.text.data, self.text.size, out)
    return True


cdef inline int read_point(Statement statement, const Rule* rule, Value* out) except -1 nogil:
    cdef Vector point
    if not statement.take_vector(&point):
        return False
    if rule.op == Op.OFFSET_POINT:
        point = offset(statement.transforms, point)
    else:
        point = placed(statement.transforms, point)
    pack_vector(&out.packed, point)
    return statement.check_point(point)


cdef inline int repeat(FieldReader self, const Rule* rule, Value* fields, Value* out) except -1 nogil:
    """Repeat a rule at most `high` times, and stop after a round that takes no token."""
    cdef Py_ssize_t rounds = 0, at = -1
    while (
        rounds < rule.high
        and at < self.statement.at < self.statement.extent.end
        and not matching_case(self, rule)
    ):
        rounds, at = rounds + 1, self.statement.at
        if not self.read(rule.children, fields, out):
            return False
    return True


cdef inline int matching_case(FieldReader self, const Rule* rule) except -1 nogil:
    """Return which child, after the first, has the next token for its word, or 0.

    `a*` is any token that starts so. The first case may be the empty word, which is the statement's end.
    """
    cdef char room[SHORT_SIZE]
    cdef size_t size = 0
    cdef const Token* token = self.statement.tokens + self.statement.at
    cdef Text word
    cdef int index
    if self.statement.at >= self.statement.extent.end:
        return rule.child_count > 1 and rule.children[1].word.size == 0
    cdef const char* text = spell(token, True, room, &size)
    if rule.flags & ANY_CASE and token.flags & CAPITALS:
        self.text.size = 0
        append_word(&self.text, token, True, True)
        text = <const char*>self.text.data
    for index in range(1, rule.child_count):
        word = rule.children[index].word
        if word.start[0] != text[0]:
            continue
        if word.size > 1 and word.start[word.size - 1] == c'*':
            if size >= word.size - 1 and not memcmp(text, word.start, word.size - 1):
                return index
        elif size == word.size and not memcmp(text, word.start, size):
            return index
    return 0


cdef inline int append_word(Buffer* out, const Token* token, bint folded, bint any_case) except -1 nogil:
    cdef char room[SHORT_SIZE]
    cdef size_t size = 0, at
    cdef const char* text = spell(token, folded, room, &size)
    append(out, text, size)
    if any_case and token.flags & CAPITALS:
        for at in range(out.size - size, out.size):
            out.data[at] = lower(out.data[at])
    return 0


cdef inline int pack_name(const Rule* rule, const char* text, size_t size, Value* out) except -1 nogil:
    """Pack a word. If the rule has a prefix such as `track:`, the two make an id that is referred to."""
    start_text(&out.packed, rule.word.size + size)
    if rule.word.size:
        append_padded(&out.packed, rule.word.start, rule.word.size)
        if not rule.flags & UNCHECKED:
            append_padded(&out.references, rule.word.start, rule.word.size)
            append(&out.references, text, size)
            append(&out.references, b"", 1)
    return append(&out.packed, text, size)


cdef int pack_targets(FieldReader self, const Rule* rule, Value* out) except -1 nogil:
    """An event's targets are one word, in which `|` or a comma separates them."""
    cdef size_t start = 0, at
    self.text.size = 0
    if TARGETS_INDEX < self.statement.extent.end:
        append_word(&self.text, self.statement.tokens + TARGETS_INDEX, True, True)
    cdef const char* text = <const char*>self.text.data
    for at in range(self.text.size + 1):
        if at == self.text.size or text[at] == c'|' or text[at] == c',':
            if at > start and not (at - start == 4 and not memcmp(text + start, b"none", 4)):
                pack_name(rule, text + start, at - start, out)
                out.items += 1
            start = at + 1
    return 0


cdef int pack_phrase(FieldReader self, const Rule* rule, Value* out) except -1 nogil:
    cdef Py_ssize_t first = self.statement.at, at
    while self.statement.at < self.statement.extent.end and not matching_case(self, rule):
        self.statement.at += 1
    self.text.size = 0
    for at in range(first, self.statement.at):
        append(&self.text, b" ", at > first)
        append_word(&self.text, self.statement.tokens + at, True, False)
    return pack_text(&out.packed, self.text.data, self.text.size)
