cimport cython
from libc.stdint cimport uint32_t

from loaderd.scene.buffers cimport Buffer, Interner


@cython.final
cdef class Table:
    cdef Interner values
    cdef Buffer by_style  # uint32_t, the index of each style's value
    cdef uint32_t last

    cdef int add(self, const void* packed, size_t size) except -1
