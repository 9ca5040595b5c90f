"""Collects the visual nodes of one kind.

A node is its rows and its style: all that its rows share, as bytes that `styles.py` unpacks.
"""

cimport cython

from loaderd.scene.buffers cimport as_bytes, intern, key_count, key_of, release, release_interner
from loaderd.scene.tiles cimport Item


@cython.final
cdef class Layer:
    def __cinit__(self, int rows_per_item, int floats_per_row):
        if not 3 <= floats_per_row <= MAX_ROW_FLOATS or rows_per_item < 1:
            raise ValueError("no such row layout")
        self.tiles = Tiles(rows_per_item, floats_per_row)

    def __dealloc__(self):
        release_interner(&self.style_ids)
        release(&self.style)
        release(&self.rows)

    cdef int finish_node(self, uint32_t node) except -1 nogil:
        cdef size_t known = key_count(&self.style_ids)
        cdef Item item = Item(intern(&self.style_ids, self.style.data, self.style.size), node)
        cdef int corners = self.tiles.rows_per_item, width = self.tiles.floats_per_row, corner, at
        cdef Row* row = <Row*>self.rows.data
        cdef Row* end = <Row*>(self.rows.data + self.rows.size)
        cdef double x, z
        cdef double[2] centre
        cdef float* floats
        self.has_new_style = item.style == known
        while end - row >= corners:
            x = z = 0
            for corner in range(corners):
                x += row[corner].position.x
                z += row[corner].position.z
            floats = self.tiles.add(x / corners, z / corners, item, centre)
            for corner in range(corners):
                floats[0] = row.position.x - centre[0]
                floats[1] = row.position.y
                floats[2] = row.position.z - centre[1]
                for at in range(3, width):
                    floats[at] = row.rest[at - 3]
                floats += width
                row += 1
        return 0

    @property
    def is_empty(self):
        return key_count(&self.style_ids) == 0

    def styles(self):
        return [key_of(&self.style_ids, index) for index in range(key_count(&self.style_ids))]

    def last_node(self):
        """Return the style and the rows of the node that was read last."""
        cdef Row* rows = <Row*>self.rows.data
        return as_bytes(&self.style), [
            (
                rows[index].position.x,
                rows[index].position.y,
                rows[index].position.z,
                *[rows[index].rest[at] for at in range(self.tiles.floats_per_row - 3)],
            )
            for index in range(self.rows.size // sizeof(Row))
        ]
