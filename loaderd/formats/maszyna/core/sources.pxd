cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from loaderd.formats.maszyna.core.tokens cimport Token
from loaderd.formats.maszyna.core.twin cimport Twin
from loaderd.scene.buffers cimport Buffer, Interner


cdef struct SourceFile:
    PyObject* included
    const uint8_t* start  # NULL until its twin is asked for, and if it has none
    const uint8_t* end
    const Token* words
    bint failed
    bint is_template
    bint offered      # Python has been asked whether it is a part
    bint was_part
    uint32_t lost_letters_line
    bint is_ancestor  # an include of it led to this part


@cython.final
cdef class Included:
    cdef readonly str written
    cdef readonly str file  # as messages and places name it
    cdef readonly str path  # None if there is no such file
    cdef readonly bint is_template
    cdef public tuple error
    # A template is always read by whoever includes it, so its content is looked at once for all of them.
    cdef public bytes digest
    cdef Twin twin
    cdef bint may_skip
    cdef uint32_t parameters
    cdef uint64_t numbers
    cdef const char* spelling  # `written` as UTF-8
    cdef Py_ssize_t spelling_size


@cython.final
cdef class SourceFiles:
    cdef object host
    cdef bint wants_places    # whether the host is told where each include stands
    cdef Buffer table         # SourceFile, by index
    cdef Interner names       # the addresses of the files' interned names, by index
    cdef Interner spellings
    cdef Buffer by_spelling   # int32_t, an index for each spelling
    cdef tuple expected       # Included
    cdef PyObject** unlisted  # those of them that `spellings` does not have yet
    cdef Py_ssize_t unlisted_count
    cdef list learned         # every other Included
    cdef dict twins           # by index, what the host gave: a Twin, or why there is none

    cdef Included included(self, int32_t index)
    cdef int32_t add(self, Included included) except -1 nogil
    cdef int32_t known(self, const Token* path) except -2 nogil
    cdef int list_spelling(self, Included included) except -1 nogil
    cdef int32_t learn(self, const Token* path, place) except -1
    cdef int load(self, int32_t index) except -1 nogil
    cdef int fetch(self, int32_t index, SourceFile* source) except -1 with gil
    cdef object open(self, Included included)
