from libc.stdint cimport int32_t, uint64_t

from loaderd.formats.maszyna.core.frames cimport Cursor, Frame, Frames
from loaderd.formats.maszyna.core.tokens cimport Token


cdef class Includes(Frames):
    cdef Frame pending  # the file that the last include names
    cdef Token keyword  # that include's own first token
    cdef uint64_t seed
    cdef object chooser
    cdef bint has_chooser
    cdef bint skips_traction
    cdef readonly bint drew

    cdef int read_include(self, const Token* keyword) except -1 nogil
    cdef int32_t learn_source(self, const Token* path) except -1 with gil
    cdef int open_pending(self) except -1 nogil
    cdef Py_ssize_t read_arguments(self) except -2 nogil
    cdef int report_unfinished(self, const Token* tokens, Py_ssize_t count, bint too_long) except -1 nogil
    cdef int drop_arguments(self, Py_ssize_t count, Py_ssize_t first, Cursor start) except -1 nogil
    cdef bint repeats_itself(self) noexcept nogil
    cdef Py_ssize_t draw(self, const Token* statement, Py_ssize_t count, Py_ssize_t opening) except -2 nogil
    cdef int take_seed(self) except -1 with gil
    cdef Py_ssize_t chosen(self, const Token* tokens, Py_ssize_t opening, Py_ssize_t end) except -2 with gil


cdef Py_ssize_t set_end(const Token* tokens, Py_ssize_t at, Py_ssize_t count) noexcept nogil
cdef bint are_harmless(const Token* parameters, Py_ssize_t count) noexcept nogil
