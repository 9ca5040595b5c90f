from libc.stdint cimport uint8_t, uint32_t

from loaderd.formats.maszyna.core.tokens cimport Token
from loaderd.scene.buffers cimport Buffer


cdef class Twin:
    cdef object __weakref__
    cdef object payload  # a memoryview
    cdef const uint8_t* start
    cdef const uint8_t* end
    cdef Buffer words  # Token, by index
    cdef readonly uint32_t lost_letters_line  # the first where decoding damages a word, or 0

    cdef int read_words(self, const char* at, const char* end) except -1 nogil
    cdef int check_codes(self) except -1 nogil
