cimport cython
from libc.stdint cimport int32_t, uint32_t

from loaderd.scene.buffers cimport Buffer, Interner


cdef struct Item:
    uint32_t style
    uint32_t node
    # Its rows follow, as floats. Each row starts with its position, relative to the tile's centre.


cdef struct Tile:
    int32_t column
    int32_t row
    Buffer items


@cython.final
cdef class Tiles:
    cdef readonly int rows_per_item, floats_per_row
    cdef size_t item_size
    cdef Interner tile_ids
    cdef Buffer tiles  # Tile
    cdef Tile* last

    cdef float* add(self, double x, double z, Item item, double* centre) except NULL nogil


@cython.final
cdef class Piece:
    cdef Tiles tiles
    cdef Buffer items
    cdef readonly str name
    cdef double x, z

    cdef list split(self, size_t max_items, int depth, double x, double z)


cdef inline size_t item_count(Piece piece) noexcept nogil:
    return piece.items.size // piece.tiles.item_size


cdef inline Item* item_at(Piece piece, size_t index) noexcept nogil:
    return <Item*>(piece.items.data + index * piece.tiles.item_size)
