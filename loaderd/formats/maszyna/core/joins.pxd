from libc.stdint cimport uint8_t, uint32_t

from loaderd.scene.buffers cimport Buffer
from loaderd.scene.packing cimport Bytes


cdef int list_ends(
    Bytes record, uint32_t row, bint is_track, const uint8_t* data, Buffer* tips, Buffer* gaps
) except -1 nogil
