cimport cython

from loaderd.formats.maszyna.core.frames cimport Cursor
from loaderd.formats.maszyna.core.includes cimport Includes
from loaderd.formats.maszyna.core.tokens cimport Token
from loaderd.scene.buffers cimport Buffer


cdef enum Start:
    AT_STATEMENT
    AT_PART      # an include that may be a part is pending
    AT_FILE_END


@cython.final
cdef class Stream(Includes):
    cdef Buffer statement  # Token
    cdef Cursor start
    cdef readonly bint ran_out  # whether input ended inside a statement
    cdef bint jumped

    cdef int begin(self, int jumped_mark) except -1 nogil
    cdef bint leave(self) noexcept nogil
    cdef int pull(self, int terminator, Py_ssize_t limit) except -1 nogil
    cdef int interpret(self, Token* token) except -1 nogil
    cdef int cut_at(self, Py_ssize_t count) except -1 nogil
