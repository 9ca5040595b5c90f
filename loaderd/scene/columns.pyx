"""Packs the items of a piece into a chunk: its columns in one body, and its head."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

from loaderd.scene.buffers cimport Entry, append, as_bytes, claim, intern, key_count, release, release_interner
from loaderd.scene.packing cimport NIL, pack_float, pack_integer, pack_text, start_array, start_map
from loaderd.scene.tiles cimport Item, Piece, item_at, item_count

from loaderd.scene.chunks import COLUMN_ALIGNMENT, Chunk

cdef size_t ALIGNMENT = COLUMN_ALIGNMENT
cdef size_t MANY_ITEMS = 256  # for which it pays to give up the GIL

cdef enum:
    MAX_COLUMNS = 12


cdef struct Column:
    size_t offset
    size_t first  # of a row's floats, or of the packer's indexes
    size_t width  # in floats, or 0 for a column of indexes


@cython.final
cdef class Table:
    """The distinct values, as msgpack, that one field takes among the styles of a layer."""

    def __init__(self, packed_by_style=()):
        cdef bytes packed
        for packed in packed_by_style:
            self.add(<const char*>packed, len(packed))

    def __dealloc__(self):
        release_interner(&self.values)
        release(&self.by_style)

    cdef int add(self, const void* packed, size_t size) except -1:
        """Most styles have the value of the one before, which then need not be hashed."""
        cdef bint may_repeat = self.by_style.size and size_of(self, self.last) == size
        if not may_repeat or memcmp(value_of(self, self.last), packed, size):
            self.last = intern(&self.values, packed, size)
        return append(&self.by_style, &self.last, sizeof(self.last))


@cython.final
cdef class Packer:
    """Packs the pieces of one kind.

    `floats` are columns: a name, the first of a row's floats, how many, and a value that makes the column
    needless if all have it, or None. `indexed` are columns of indexes into a list in the head: a name, the
    list's key and a `Table`. `runs` are lists in the head of the rows that share a value, which is a map or
    nil: a key and a `Table`. Whatever would hold only nil is left out.
    """

    cdef str kind
    cdef tuple floats, indexed, runs
    cdef Buffer head, layout, lists, indexes, used, ranks, scratch
    cdef Column columns[MAX_COLUMNS]
    cdef size_t column_count, list_count, body_size

    def __init__(self, str kind, tuple floats, tuple indexed=(), tuple runs=()):
        if len(floats) + len(indexed) > MAX_COLUMNS:
            raise ValueError("there are too many columns")
        self.kind, self.floats, self.runs = kind, floats, runs
        self.indexed = tuple([each for each in indexed if not is_only_nil(each[2])])

    def __dealloc__(self):
        release(&self.head)
        release(&self.layout)
        release(&self.lists)
        release(&self.indexes)
        release(&self.used)
        release(&self.ranks)
        release(&self.scratch)

    def group(self, Piece piece not None):
        """Put together the items with one value in the first `runs`, in the order in which the values appear."""
        cdef size_t index, total = 0, size = piece.tiles.item_size, count = item_count(piece)
        self.indexes.size = 0
        if not self.runs or self.rank(piece, self.runs[0][1]) == 1:
            return
        cdef const uint16_t* ranks = <uint16_t*>self.indexes.data
        self.scratch.size = 0
        cdef size_t* ends = <size_t*>memset(claim(&self.scratch, 2 * self.used.size), 0, 2 * self.used.size)
        cdef Buffer grouped = Buffer(NULL, 0, 0)
        claim(&grouped, count * size)
        with nogil:
            for index in range(count):
                ends[ranks[index]] += size
            for index in range(self.used.size // sizeof(uint32_t)):
                total, ends[index] = total + ends[index], total
            for index in range(count):
                memcpy(grouped.data + ends[ranks[index]], item_at(piece, index), size)
                ends[ranks[index]] += size
        piece.items, grouped = grouped, piece.items
        release(&grouped)

    def pack(self, Piece piece not None, str key not None):
        cdef size_t first, width, start, rows = item_count(piece) * piece.tiles.rows_per_item
        self.layout.size = self.lists.size = self.indexes.size = 0
        self.column_count = self.list_count = self.body_size = 0
        for name, first, width, needless in self.floats:
            if not 0 < width <= first + width <= <size_t>piece.tiles.floats_per_row:
                raise IndexError("a row has fewer floats")
            if needless is None or not are_all(piece, first, width, needless):
                self.add_column(name, first, width, rows)
        for name, list_key, table in self.indexed:
            start = self.indexes.size // sizeof(uint16_t)
            if self.rank(piece, table) > 1 or value_of(table, (<uint32_t*>self.used.data)[0])[0] != NIL:
                self.add_column(name, start, 0, item_count(piece))
                self.list_values(list_key, table)
        for list_key, table in self.runs:
            self.list_runs(piece, list_key, table)

        cdef bytes body = PyBytes_FromStringAndSize(NULL, self.body_size)
        cdef char* room = body
        cdef double[6] bounds
        if item_count(piece) < MANY_ITEMS:
            self.fill(piece, room, bounds)
        else:
            with nogil:
                self.fill(piece, room, bounds)
        return Chunk(key, (piece.x, 0.0, piece.z), self.pack_head(piece, key, bounds, rows), body)

    cdef Py_ssize_t rank(self, Piece piece, Table table) except -1:
        """Number a table's values as they appear among the items, and return how many do.

        Each item's number goes to the end of `indexes`, and the values go to `used`.
        """
        cdef size_t index, count = item_count(piece), styles = table.by_style.size // sizeof(uint32_t)
        cdef uint32_t value, style
        if count > 1 << 16:
            raise OverflowError("too many items for two-byte indexes")
        while self.ranks.size < key_count(&table.values) * sizeof(uint32_t):
            (<uint32_t*>claim(&self.ranks, sizeof(uint32_t)))[0] = 0
        cdef uint32_t* ranks = <uint32_t*>self.ranks.data  # by value: its number plus one, or 0
        cdef uint16_t* numbers = <uint16_t*>claim(&self.indexes, count * sizeof(uint16_t))
        self.used.size = 0
        for index in range(count):
            style = item_at(piece, index).style
            if style >= styles:
                raise IndexError("the table lacks a style")
            value = (<uint32_t*>table.by_style.data)[style]
            if not ranks[value]:
                append(&self.used, &value, sizeof(value))
                ranks[value] = self.used.size // sizeof(uint32_t)
            numbers[index] = ranks[value] - 1
        for index in range(self.used.size // sizeof(uint32_t)):
            ranks[(<uint32_t*>self.used.data)[index]] = 0
        return self.used.size // sizeof(uint32_t)

    cdef int add_column(self, str name, size_t first, size_t width, size_t rows) except -1:
        cdef size_t offset = (self.body_size + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT
        self.columns[self.column_count] = Column(offset, first, width)
        self.column_count, self.body_size = self.column_count + 1, offset + rows * (4 * width if width else 2)
        pack_str(&self.layout, name)
        append(&self.layout, b"\x83\xa4type", 6)
        pack_str(&self.layout, "f4" if width else "u2")
        pack_str(&self.layout, "width")
        pack_integer(&self.layout, width if width else 1)
        pack_str(&self.layout, "offset")
        return pack_integer(&self.layout, offset)

    cdef int list_values(self, str key, Table table) except -1:
        cdef size_t index
        self.list_count += 1
        pack_str(&self.lists, key)
        start_array(&self.lists, self.used.size // sizeof(uint32_t))
        for index in range(self.used.size // sizeof(uint32_t)):
            append_value(&self.lists, table, (<uint32_t*>self.used.data)[index])
        return 0

    cdef int list_runs(self, Piece piece, str key, Table table) except -1:
        cdef size_t index, start = 0, count = item_count(piece), rows = piece.tiles.rows_per_item, runs = 0, at
        cdef size_t kept = self.indexes.size
        cdef uint32_t value
        if is_only_nil(table):
            return 0
        self.rank(piece, table)
        cdef const uint16_t* numbers = <uint16_t*>(self.indexes.data + kept)
        self.scratch.size = 0
        for index in range(1, count + 1):
            if index == count or numbers[index] != numbers[start]:
                value, at = (<uint32_t*>self.used.data)[numbers[start]], self.scratch.size
                if value_of(table, value)[0] != NIL:
                    append_value(&self.scratch, table, value)
                    self.scratch.data[at] += 2  # The map gets two more entries.
                    pack_str(&self.scratch, "first")
                    pack_integer(&self.scratch, start * rows)
                    pack_str(&self.scratch, "count")
                    pack_integer(&self.scratch, (index - start) * rows)
                    runs += 1
                start = index
        if runs:
            self.list_count += 1
            pack_str(&self.lists, key)
            start_array(&self.lists, runs)
            append(&self.lists, self.scratch.data, self.scratch.size)
        return 0

    cdef void fill(self, Piece piece, char* body, double* bounds) noexcept nogil:
        cdef size_t number, end = 0, size
        cdef Column column
        for number in range(self.column_count):
            column = self.columns[number]
            memset(body + end, 0, column.offset - end)
            if column.width:
                size = copy_floats(piece, column.first, column.width, <float*>(body + column.offset))
            else:
                size = item_count(piece) * sizeof(uint16_t)
                memcpy(body + column.offset, <uint16_t*>self.indexes.data + column.first, size)
            end = column.offset + size
        find_bounds(piece, bounds)

    cdef bytes pack_head(self, Piece piece, str key, const double* bounds, size_t rows):
        cdef Buffer* head = &self.head
        head.size = 0
        start_map(head, 7 + self.list_count)
        for text in ("type", "chunk", "key", key, "kind", self.kind, "origin"):
            pack_str(head, text)
        pack_point(head, piece.x, 0, piece.z)
        pack_str(head, "bounds")
        start_array(head, 2)
        pack_point(head, bounds[0], bounds[1], bounds[2])
        pack_point(head, bounds[3], bounds[4], bounds[5])
        pack_str(head, "count")
        pack_integer(head, rows)
        pack_str(head, "columns")
        start_map(head, self.column_count)
        append(head, self.layout.data, self.layout.size)
        if self.lists.size:
            append(head, self.lists.data, self.lists.size)
        return as_bytes(head)


cdef size_t copy_floats(Piece piece, size_t first, size_t width, float* target) noexcept nogil:
    """Return how many bytes that makes."""
    cdef size_t index, row, at, stride = piece.tiles.floats_per_row, rows = piece.tiles.rows_per_item
    cdef size_t count = item_count(piece), item_size = piece.tiles.item_size
    cdef const uint8_t* item = piece.items.data + sizeof(Item) + first * sizeof(float)
    cdef const float* source
    for index in range(count):
        source = <const float*>(item + index * item_size)
        for row in range(rows):
            if width == 3:  # A constant size lets the compiler unroll the copy.
                memcpy(target, source, 3 * sizeof(float))
            else:
                for at in range(width):
                    target[at] = source[at]
            source, target = source + stride, target + width
    return count * rows * width * sizeof(float)


cdef void find_bounds(Piece piece, double* bounds) noexcept nogil:
    cdef float low_x = INFINITY, low_y = INFINITY, low_z = INFINITY
    cdef float high_x = -INFINITY, high_y = -INFINITY, high_z = -INFINITY
    cdef size_t index, row, stride = piece.tiles.floats_per_row, rows = piece.tiles.rows_per_item
    cdef const float* point
    for index in range(item_count(piece)):
        point = <const float*>(item_at(piece, index) + 1)
        for row in range(rows):
            low_x, low_y, low_z = min(low_x, point[0]), min(low_y, point[1]), min(low_z, point[2])
            high_x, high_y, high_z = max(high_x, point[0]), max(high_y, point[1]), max(high_z, point[2])
            point += stride
    bounds[0], bounds[1], bounds[2] = piece.x + low_x, low_y, piece.z + low_z
    bounds[3], bounds[4], bounds[5] = piece.x + high_x, high_y, piece.z + high_z


cdef bint are_all(Piece piece, size_t first, size_t width, float value) noexcept:
    """Only the first row of each item is looked at."""
    cdef size_t index, at
    for index in range(item_count(piece)):
        for at in range(first, first + width):
            if (<const float*>(item_at(piece, index) + 1))[at] != value:
                return False
    return True


cdef inline bint is_only_nil(Table table) except -1:
    return key_count(&table.values) == 1 and value_of(table, 0)[0] == NIL


cdef inline const uint8_t* value_of(Table table, uint32_t value) noexcept:
    return table.values.keys.data + (<Entry*>table.values.entries.data)[value].start


cdef inline size_t size_of(Table table, uint32_t value) noexcept:
    return (<Entry*>table.values.entries.data)[value].size


cdef inline int append_value(Buffer* out, Table table, uint32_t value) except -1:
    return append(out, value_of(table, value), size_of(table, value))


cdef inline int pack_str(Buffer* out, str text) except -1:
    cdef Py_ssize_t size = 0
    cdef const char* encoded = PyUnicode_AsUTF8AndSize(text, &size)
    return pack_text(out, encoded, size)


cdef inline int pack_point(Buffer* out, double x, double y, double z) except -1:
    start_array(out, 3)
    pack_float(out, x)
    pack_float(out, y)
    return pack_float(out, z)
