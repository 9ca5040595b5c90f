cimport cython
from libc.stdint cimport uint32_t

from loaderd.formats.maszyna.core.transforms cimport Vector
from loaderd.scene.buffers cimport Buffer, Interner
from loaderd.scene.tiles cimport Tiles


cdef enum:
    MAX_ROW_FLOATS = 9


cdef struct Row:
    Vector position
    float rest[MAX_ROW_FLOATS - 3]


@cython.final
cdef class Layer:
    cdef readonly Tiles tiles
    cdef readonly bint has_new_style  # whether the last node was the first of its style
    cdef Interner style_ids
    cdef Buffer style  # the style of the node that is being read
    cdef Buffer rows   # Row: that node's rows, in world coordinates

    cdef int finish_node(self, uint32_t node) except -1 nogil
