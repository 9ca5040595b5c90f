from libc.stdint cimport int32_t, uint8_t



cdef struct End:
    double point[3]
    int32_t owner
    int32_t partner  # the index of the end that it meets, or -1
    int32_t next     # the next end in its bucket
    uint8_t searches
    uint8_t is_detached  # It meets nothing.


cdef int pair_ends(End* ends, int32_t count, double tolerance) except -1 nogil
