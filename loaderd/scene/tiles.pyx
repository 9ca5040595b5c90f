"""Sorts items (models, triangles, line segments) into tiles, and takes them out again as columns."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.math cimport INFINITY, floor
from libc.stdint cimport uint16_t
from libc.string cimport memcpy

from loaderd.scene.buffers cimport *

from loaderd.scene.chunks import TILE_SIZE as PYTHON_TILE_SIZE

cdef double TILE_SIZE = PYTHON_TILE_SIZE
cdef int MAX_SPLITS = 12  # Below a quarter of a metre, items are split by count.


@cython.final
cdef class Tiles:
    def __cinit__(self, int rows_per_item, int floats_per_row):
        self.rows_per_item, self.floats_per_row = rows_per_item, floats_per_row
        self.item_size = sizeof(Item) + rows_per_item * floats_per_row * sizeof(float)

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.tiles.size // sizeof(Tile)):
            release(&(<Tile*>self.tiles.data)[index].items)
        release(&self.tiles)
        release_interner(&self.tile_ids)

    cdef float* add(self, double x, double z, Item item, double* centre) except NULL nogil:
        """Return room for the rows of an item that lies at x and z, and give its tile's centre."""
        cdef int32_t[2] key = [<int32_t>floor(x / TILE_SIZE), <int32_t>floor(z / TILE_SIZE)]
        cdef size_t index
        if self.last == NULL or self.last.column != key[0] or self.last.row != key[1]:
            index = intern(&self.tile_ids, key, sizeof(key))
            if index == self.tiles.size // sizeof(Tile):
                (<Tile*>claim(&self.tiles, sizeof(Tile)))[0] = Tile(key[0], key[1], Buffer(NULL, 0, 0))
            self.last = <Tile*>self.tiles.data + index
        centre[0], centre[1] = (key[0] + 0.5) * TILE_SIZE, (key[1] + 0.5) * TILE_SIZE
        cdef Item* room = <Item*>claim(&self.last.items, self.item_size)
        room[0] = item
        return <float*>(room + 1)

    def drain(self, size_t max_items):
        """Yield each tile as pieces of at most so many items. A tile that is too full splits by quadrant."""
        cdef Piece piece
        cdef Tile* tile
        cdef size_t index
        for index in range(self.tiles.size // sizeof(Tile)):
            tile = <Tile*>self.tiles.data + index
            x, z = (tile.column + 0.5) * TILE_SIZE, (tile.row + 0.5) * TILE_SIZE
            piece = Piece(self, f"{tile.column},{tile.row}", x, z)
            piece.items, tile.items = tile.items, Buffer(NULL, 0, 0)
            yield from piece.split(max_items, 0, 0, 0)


@cython.final
cdef class Piece:
    """The items of one chunk."""

    cdef Tiles tiles
    cdef Buffer items
    cdef readonly str name
    cdef double x, z

    def __cinit__(self, Tiles tiles not None, str name, double x, double z):
        self.tiles, self.name, self.x, self.z = tiles, name, x, z

    def __dealloc__(self):
        release(&self.items)

    @property
    def origin(self):
        return self.x, 0.0, self.z

    @property
    def rows(self):
        return self.count() * self.tiles.rows_per_item

    cdef inline size_t count(self) noexcept nogil:
        return self.items.size // self.tiles.item_size

    cdef inline Item* item(self, size_t index) noexcept nogil:
        return <Item*>(self.items.data + index * self.tiles.item_size)

    cdef list split(self, size_t max_items, int depth, double x, double z):
        """x and z are the centre of the piece's square, relative to the tile's."""
        if self.count() <= max_items:
            return [self] if self.count() else []
        cdef bint by_count = depth == MAX_SPLITS
        cdef size_t index, count = self.count(), number, corners = self.tiles.rows_per_item, corner
        cdef size_t parts = (count - 1) // max_items + 1 if by_count else 4
        cdef list pieces = [Piece(self.tiles, f"{self.name}/{each}", self.x, self.z) for each in range(parts)]
        cdef double sum_x, sum_z, step = TILE_SIZE / (4 << depth)
        cdef float* floats
        for index in range(count):
            floats, sum_x, sum_z = <float*>(self.item(index) + 1), 0, 0
            for corner in range(corners):
                sum_x += floats[corner * self.tiles.floats_per_row]
                sum_z += floats[corner * self.tiles.floats_per_row + 2]
            number = index // max_items if by_count else (sum_x >= x * corners) + 2 * (sum_z >= z * corners)
            append(&(<Piece>pieces[number]).items, self.item(index), self.tiles.item_size)
        release(&self.items)
        if by_count:
            return pieces
        cdef list found = []
        for number in range(4):
            found += (<Piece>pieces[number]).split(
                max_items, depth + 1, x + (step if number & 1 else -step), z + (step if number & 2 else -step)
            )
        return found

    def runs(self, const uint32_t[::1] value_of_style not None):
        """Return the value, the first row and the number of rows of each run of items with one value."""
        cdef size_t index, start = 0, rows = self.tiles.rows_per_item
        cdef uint32_t value
        cdef list runs = []
        for index in range(1, self.count() + 1):
            value = value_of_style[self.item(start).style]
            if index == self.count() or value_of_style[self.item(index).style] != value:
                runs.append((value, start * rows, (index - start) * rows))
                start = index
        return runs

    def group_by(self, const uint32_t[::1] value_of_style not None):
        """Put the items of each value together, in the order in which the values first appear."""
        cdef Interner groups = Interner(Buffer(NULL, 0, 0), Buffer(NULL, 0, 0), NULL, 0)
        cdef Buffer ends = Buffer(NULL, 0, 0), grouped = Buffer(NULL, 0, 0)
        cdef size_t index, group, total = 0, size = self.tiles.item_size
        cdef size_t* end
        try:
            for index in range(self.count()):
                group = intern(&groups, &value_of_style[self.item(index).style], sizeof(uint32_t))
                if group * sizeof(size_t) == ends.size:
                    (<size_t*>claim(&ends, sizeof(size_t)))[0] = 0
                (<size_t*>ends.data)[group] += size
            if key_count(&groups) == 1:
                return
            for group in range(key_count(&groups)):
                end = <size_t*>ends.data + group
                total, end[0] = total + end[0], total
            claim(&grouped, total)
            for index in range(self.count()):
                group = intern(&groups, &value_of_style[self.item(index).style], sizeof(uint32_t))
                end = <size_t*>ends.data + group
                memcpy(grouped.data + end[0], self.item(index), size)
                end[0] += size
            self.items, grouped = grouped, self.items
        finally:
            release_interner(&groups)
            release(&ends)
            release(&grouped)

    def floats(self, size_t first, size_t width):
        """Return some of each row's floats as a column."""
        cdef size_t index, row, at, stride = self.tiles.floats_per_row, rows = self.tiles.rows_per_item
        if first + width > stride:
            raise IndexError("a row has fewer floats")
        cdef bytes column = PyBytes_FromStringAndSize(NULL, self.count() * rows * width * sizeof(float))
        cdef float* target = <float*>PyBytes_AS_STRING(column)
        cdef float* source
        for index in range(self.count()):
            source = <float*>(self.item(index) + 1) + first
            for row in range(rows):
                if width == 3:  # A constant size lets the compiler unroll the copy.
                    memcpy(target, source, 3 * sizeof(float))
                else:
                    for at in range(width):
                        target[at] = source[at]
                source += stride
                target += width
        return column

    def indexes(self, const uint32_t[::1] value_of_style not None):
        """Return a column of two-byte indexes into a table, and the values that make up the table."""
        cdef bytes column = PyBytes_FromStringAndSize(NULL, self.count() * sizeof(uint16_t))
        cdef uint16_t* target = <uint16_t*>PyBytes_AS_STRING(column)
        cdef Interner table = Interner(Buffer(NULL, 0, 0), Buffer(NULL, 0, 0), NULL, 0)
        cdef size_t index
        cdef uint32_t value, last_value = 0
        if self.count() > 1 << 16:
            raise OverflowError("too many items for two-byte indexes")
        try:
            for index in range(self.count()):
                value = value_of_style[self.item(index).style]
                if index and value == last_value:
                    target[index] = target[index - 1]
                else:
                    target[index] = intern(&table, &value, sizeof(value))
                last_value = value
            return column, [(<uint32_t*>table.keys.data)[index] for index in range(key_count(&table))]
        finally:
            release_interner(&table)

    def bounds(self):
        cdef float[3] low = [INFINITY, INFINITY, INFINITY], high = [-INFINITY, -INFINITY, -INFINITY]
        cdef size_t index
        cdef int row, axis
        cdef float* position
        for index in range(self.count()):
            position = <float*>(self.item(index) + 1)
            for row in range(self.tiles.rows_per_item):
                for axis in range(3):
                    low[axis], high[axis] = min(low[axis], position[axis]), max(high[axis], position[axis])
                position += self.tiles.floats_per_row
        return (self.x + low[0], low[1], self.z + low[2]), (self.x + high[0], high[1], self.z + high[2])

    def node_at(self, size_t row):
        if row >= self.count() * self.tiles.rows_per_item:
            raise IndexError(row)
        return self.item(row // self.tiles.rows_per_item).node
