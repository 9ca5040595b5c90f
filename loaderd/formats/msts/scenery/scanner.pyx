"""Reads the blocks of a text or binary payload into two flat arrays, by a table of layouts.

Blocks come out in the order in which they open, so a block's descendants follow it. Every value
becomes a double, and one that is missing or unreadable is not-a-number. A string takes two values:
its offset and its size in the payload. No count in a file is ever used to take memory, and the
payload is only read through a bounds-checked view.
"""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from loaderd.scene.buffers cimport Buffer, as_bytes, claim, release

cdef enum:
    MAX_KINDS = 128
    MAX_DEPTH = 32
    MAX_BLOCKS = 8_000_000
    MAX_VALUES = 32_000_000

cdef enum Fault:
    NONE, CUT, OVERRUN, TOO_DEEP, TOO_MANY, HUGE_COUNT

FAULTS = (
    None,
    ("unsupported", "it is cut short, or lacks a ')'"),
    ("unsupported", "a block is longer than the one that holds it"),
    ("limit", f"its blocks are nested more than {MAX_DEPTH} deep"),
    ("limit", f"it has more than {MAX_BLOCKS:,} blocks or {MAX_VALUES:,} values"),
    ("limit", f"it states a count above the limit of {MAX_VALUES:,}"),
)


cdef struct Kind:
    const char* name    # in lower case
    Py_ssize_t name_size
    uint32_t token
    const char* layout  # see `BlockSchema` in blocks.py
    int slots           # for the values that do not repeat


cdef struct Block:
    int32_t kind
    int32_t parent
    int32_t end    # the first block that is no descendant, or 0 if this one is never closed
    int32_t first  # value
    int32_t count  # of values
    int32_t line


@cython.final
cdef class Scanner:
    cdef const uint8_t[::1] data
    cdef Py_ssize_t at, size, word, word_end
    cdef int line, kind_count
    cdef Fault fault
    cdef Kind kinds[MAX_KINDS]
    cdef Buffer blocks, values

    def __dealloc__(self):
        release(&self.blocks)
        release(&self.values)

    cdef inline Block* block(self, int index) noexcept nogil:
        return <Block*>self.blocks.data + index

    cdef int open(self, int kind, int parent, int depth) except -2 nogil:
        """Add a block with room for its values, and return its index, or -1 past a limit."""
        cdef int index = self.blocks.size // sizeof(Block), slot, slots = self.kinds[kind].slots
        cdef int first = self.values.size // sizeof(double)
        cdef double* values
        if depth > MAX_DEPTH or index >= MAX_BLOCKS or first >= MAX_VALUES:
            self.fault = TOO_DEEP if depth > MAX_DEPTH else TOO_MANY
            return -1
        (<Block*>claim(&self.blocks, sizeof(Block)))[0] = Block(kind, parent, 0, first, 0, self.line)
        values = <double*>claim(&self.values, slots * sizeof(double))
        for slot in range(slots):
            values[slot] = NAN
        return index

    cdef inline void close(self, int index) noexcept nogil:
        if not self.fault:
            self.block(index).end = self.blocks.size // sizeof(Block)

    cdef inline int put(self, int index, char type, double value) except -1 nogil:
        cdef Block* block = self.block(index)
        cdef size_t slot = block.first + block.count
        if type == b"n" and value > MAX_VALUES:
            self.fault = HUGE_COUNT
        elif slot >= MAX_VALUES:
            self.fault = TOO_MANY
        elif block.count < self.kinds[block.kind].slots or slot * sizeof(double) == self.values.size:
            if block.count >= self.kinds[block.kind].slots:
                claim(&self.values, sizeof(double))
            (<double*>self.values.data)[slot] = value
            block.count += 1
        return 0

    # The binary form

    cdef inline uint32_t take(self, int size) except? 0xFFFFFFFF nogil:
        cdef uint32_t value = 0
        cdef int byte
        for byte in range(size):
            value |= <uint32_t>self.data[self.at + byte] << 8 * byte
        self.at += size
        return value

    cdef int binary_block(self, int parent, Py_ssize_t limit, int depth) except -1 nogil:
        cdef int kind = 0, index
        cdef uint32_t token, size
        cdef Py_ssize_t end
        if limit - self.at < 8:
            self.fault = CUT if limit >= self.size else OVERRUN
            return 0
        token, size = self.take(4) & 0xFFFF, self.take(4)
        end = self.at + size if size <= limit - self.at else limit
        if end - self.at < size and limit < self.size:
            self.fault = OVERRUN
            return 0
        size -= end - self.at  # What is left of it lies past the end of the file.
        while kind < self.kind_count and self.kinds[kind].token != token:
            kind += 1
        index = self.open(kind, parent, depth) if kind < self.kind_count else -1
        if index >= 0 and self.at < end:
            self.at += 1 + 2 * self.data[self.at]  # the label
            self.binary_contents(index, self.kinds[kind].layout, end, depth)
        if size and not self.fault:
            self.fault = CUT
        if index >= 0:
            self.close(index)
        self.at = end
        return 0

    cdef int binary_contents(self, int index, const char* type, Py_ssize_t end, int depth) except -1 nogil:
        cdef uint32_t bits
        cdef float real = 0
        while type[0] and not self.fault and end - self.at >= (2 if type[0] == b"s" else 4):
            if type[0] == b"b":
                self.binary_block(index, end, depth + 1)
            elif type[0] == b"s":
                bits = 2 * self.take(2)
                if bits <= end - self.at:
                    self.put(index, b"s", self.at)
                    self.put(index, b"s", bits)
                self.at += bits
            else:
                bits = self.take(4)
                memcpy(&real, &bits, 4)
                if type[0] == b"f":
                    self.put(index, b"f", real)
                elif type[0] == b"i":
                    self.put(index, b"i", <int32_t>bits)
                else:
                    self.put(index, type[0], bits)
            if type[1] != b"*":
                type += 1
        return 0

    # The text form

    cdef inline int peek(self) except -2 nogil:
        """Skip blanks, and return the next character, or -1 at the end."""
        cdef uint8_t character
        while self.at < self.size:
            character = self.data[self.at]
            if character > 32:
                return character
            self.at += 1
            if character == 10 or (character == 13 and self.at < self.size and self.data[self.at] != 10):
                self.line += 1
        return -1

    cdef inline int next_word(self) except -1 nogil:
        """Read a word, or a string without its quotes."""
        cdef uint8_t character
        if self.data[self.at] == b'"':
            self.at = self.word = self.at + 1
            while self.at < self.size and self.data[self.at] != b'"':
                self.line += self.data[self.at] == 10
                self.at += 2 if self.data[self.at] == b"\\" else 1
            self.word_end = min(self.at, self.size)
            self.at += 1
            return 0
        self.word = self.at
        while self.at < self.size:
            character = self.data[self.at]
            if character <= 32 or character == b"(" or character == b")":
                break
            self.at += 1
        self.word_end = self.at
        return 0

    cdef inline bint word_is(self, const char* name, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t letter
        cdef uint8_t character
        if self.word_end - self.word != size:
            return False
        for letter in range(size):
            character = self.data[self.word + letter]
            if (character + 32 if b"A" <= character <= b"Z" else character) != name[letter]:
                return False
        return True

    cdef int named_kind(self) except -2 nogil:
        cdef int kind
        for kind in range(self.kind_count):
            if self.word_is(self.kinds[kind].name, self.kinds[kind].name_size):
                return kind
        return -1

    cdef inline bint word_is_comment(self) except -1 nogil:
        if self.word < self.word_end and self.data[self.word] in b"#_":
            return True
        return self.word_is("comment", 7) or self.word_is("skip", 4)

    cdef int skip_block(self) except -1 nogil:
        """Go from a '(' to just after its ')'."""
        cdef Py_ssize_t depth = 0
        cdef int character
        while True:
            character = self.peek()
            if character < 0:
                self.fault = CUT
                return 0
            if character == b"(" or character == b")":
                self.at += 1
                depth += 1 if character == b"(" else -1
                if not depth:
                    return 0
            else:
                self.next_word()

    cdef int text_contents(self, int index, const char* type, int depth) except -1 nogil:
        """Read up to a block's ')'. With an `index` of -1, read the whole file."""
        cdef int character, kind, child, line
        cdef bint discard = False
        while not self.fault:
            while type[0] == b"b" or type[0] == b"*":
                type += 1
            character = self.peek()
            if character < 0:
                self.fault = CUT if index >= 0 else NONE
                break
            if character == b"(":
                self.skip_block()
                discard = False
                continue
            if character == b")":
                self.at += 1
                if index >= 0:
                    break
                continue
            line = self.line
            self.next_word()
            if discard:
                discard = False
            elif type[0] != b"s" and self.word_is_comment():
                discard = True
            elif type[0] and self.peek() != b"(":
                self.text_value(index, type[0])
                if type[1] != b"*":
                    type += 1
            else:
                kind = self.named_kind()
                if kind >= 0 and self.peek() >= 0 and self.data[self.at] not in b"()":
                    self.next_word()  # the label
                if kind >= 0 and self.peek() == b"(":
                    self.at += 1
                    child = self.open(kind, index, depth)
                    if child >= 0:
                        self.block(child).line = line
                        self.text_contents(child, self.kinds[kind].layout, depth + 1)
                        self.close(child)
        return 0

    cdef inline int text_value(self, int index, char type) except -1 nogil:
        cdef double value
        if type == b"s":
            self.put(index, type, self.word)
            return self.put(index, type, self.word_end - self.word)
        value = self.hexadecimal() if type == b"x" else self.decimal()
        if type == b"f":
            value = <float>value if -3e38 < value < 3e38 else NAN
        elif type == b"i" and 2147483648.0 <= value < 4294967296.0:
            value -= 4294967296.0
        return self.put(index, type, value)

    cdef double hexadecimal(self) except? -1 nogil:
        cdef double value = 0
        cdef Py_ssize_t at
        cdef uint8_t digit
        for at in range(self.word, self.word_end):
            digit = self.data[at] | 32
            if not (b"0" <= digit <= b"9" or b"a" <= digit <= b"f") or at - self.word >= 8:
                return NAN
            value = 16 * value + (digit - 48 if digit <= b"9" else digit - 87)
        return value

    cdef double decimal(self) except? -1 nogil:
        """Unlike `strtod`, this ignores the locale. It is exact enough for a 32-bit result."""
        cdef Py_ssize_t at = self.word, end = self.word_end
        cdef double value = 0, divisor = 1, sign = 1, factor = 10
        cdef int digits = 0, exponent = 0
        cdef bint fraction = False
        if at < end and self.data[end - 1] == b",":
            end -= 1
        if at < end and self.data[at] in b"+-":
            sign = -1 if self.data[at] == b"-" else 1
            at += 1
        while at < end and (b"0" <= self.data[at] <= b"9" or (self.data[at] == b"." and not fraction)):
            if self.data[at] == b".":
                fraction = True
            else:
                value = 10 * value + (self.data[at] - 48)
                divisor *= 10 if fraction else 1
                digits += 1
            at += 1
        if at + 1 < end and self.data[at] in b"eE":
            factor = 0.1 if self.data[at + 1] == b"-" else 10
            at += 2 if self.data[at + 1] in b"+-" else 1
            while at < end and b"0" <= self.data[at] <= b"9" and exponent < 100:
                exponent = 10 * exponent + self.data[at] - 48
                at += 1
            while exponent:
                value *= factor
                exponent -= 1
        return sign * value / divisor if digits and at == end else NAN


def scan(const uint8_t[::1] payload, Py_ssize_t start, bint binary, tuple kinds):
    """Return the blocks, the values, and the code, message and line of the fault that ended reading.

    Each of `kinds` is a name in lower case, a token, a layout and a number of slots.
    """
    cdef Scanner scanner = Scanner()
    cdef bytes name, layout
    if len(kinds) > MAX_KINDS:
        raise ValueError("too many kinds of block")
    for name, token, layout, slots in kinds:
        scanner.kinds[scanner.kind_count] = Kind(name, len(name), token, layout, slots)
        scanner.kind_count += 1
    scanner.data, scanner.size, scanner.at, scanner.line = payload, payload.shape[0], start, 1
    with nogil:
        if binary:
            scanner.binary_block(-1, scanner.size, 0)
        else:
            scanner.text_contents(-1, "", 0)
    fault = FAULTS[scanner.fault]
    return as_bytes(&scanner.blocks), as_bytes(&scanner.values), fault and (*fault, scanner.line)
