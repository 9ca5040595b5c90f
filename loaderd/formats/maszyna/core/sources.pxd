from libc.stdint cimport int32_t, uint8_t, uint32_t

from loaderd.formats.maszyna.core.tokens cimport Token
from loaderd.scene.buffers cimport Buffer, Interner


cdef struct SourceFile:
    const uint8_t* start  # NULL until its twin is asked for, and if it has none
    const uint8_t* end
    const Token* words
    bint failed
    bint is_template
    bint offered      # Python has been asked whether it is a part
    bint was_part
    uint32_t lost_letters_line
    bint is_ancestor  # an include of it led to this part


cdef class SourceFiles:
    cdef object host, ask
    cdef tuple question      # all of the query that finds an include, but the path
    cdef bint wants_places   # whether the host is told where each include stands
    cdef Buffer table        # SourceFile, by index
    cdef Interner spellings
    cdef Buffer by_spelling  # int32_t, an index for each spelling
    cdef dict by_file
    cdef list included, files
    cdef dict twins          # by index: a Twin, or why there is none

    cdef int32_t add(self, included) except -1
    cdef int32_t known(self, const Token* path) except -2 nogil
    cdef int32_t learn(self, const Token* path, place) except -1
    cdef int load(self, int32_t index) except -1 nogil
    cdef int fetch(self, int32_t index, SourceFile* source) except -1 with gil
