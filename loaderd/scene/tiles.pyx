"""Sorts items (models, triangles, line segments) into tiles, and takes them out again as the pieces that become chunks."""

cimport cython
from libc.math cimport floor

from loaderd.scene.buffers cimport append, claim, intern, release, release_interner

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

    def __cinit__(self, Tiles tiles not None, str name, double x, double z):
        self.tiles, self.name, self.x, self.z = tiles, name, x, z

    def __dealloc__(self):
        release(&self.items)

    @property
    def rows(self):
        return item_count(self) * self.tiles.rows_per_item

    cdef list split(self, size_t max_items, int depth, double x, double z):
        """x and z are the centre of the piece's square, relative to the tile's."""
        if item_count(self) <= max_items:
            return [self] if item_count(self) else []
        cdef bint by_count = depth == MAX_SPLITS
        cdef size_t index, count = item_count(self), number, corners = self.tiles.rows_per_item, corner
        cdef size_t parts = (count - 1) // max_items + 1 if by_count else 4
        cdef list pieces = [Piece(self.tiles, f"{self.name}/{each}", self.x, self.z) for each in range(parts)]
        cdef double sum_x, sum_z, step = TILE_SIZE / (4 << depth)
        cdef float* floats
        for index in range(count):
            floats, sum_x, sum_z = <float*>(item_at(self, index) + 1), 0, 0
            for corner in range(corners):
                sum_x += floats[corner * self.tiles.floats_per_row]
                sum_z += floats[corner * self.tiles.floats_per_row + 2]
            number = index // max_items if by_count else (sum_x >= x * corners) + 2 * (sum_z >= z * corners)
            append(&(<Piece>pieces[number]).items, item_at(self, index), self.tiles.item_size)
        release(&self.items)
        if by_count:
            return pieces
        cdef list found = []
        for number in range(4):
            found += (<Piece>pieces[number]).split(
                max_items, depth + 1, x + (step if number & 1 else -step), z + (step if number & 2 else -step)
            )
        return found

    def node_at(self, size_t row):
        if row >= item_count(self) * self.tiles.rows_per_item:
            raise IndexError(row)
        return item_at(self, row // self.tiles.rows_per_item).node
