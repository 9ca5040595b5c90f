cimport cython

from loaderd.formats.maszyna.core.rules cimport MAX_FIELDS, Rule
from loaderd.formats.maszyna.core.statement cimport Statement
from loaderd.formats.maszyna.core.transforms cimport Vector
from loaderd.scene.buffers cimport Buffer


cdef struct Value:
    Buffer packed      # empty until it is set
    Buffer references  # the ids that it refers to, each with a NUL after it
    size_t items       # how many were appended, if it is a list


@cython.final
cdef class FieldReader:
    cdef Statement statement
    cdef object context          # for the grammar's Python functions
    cdef bint checks_materials
    cdef Vector model_position
    cdef bint is_unusual, is_marked
    cdef Value values[MAX_FIELDS]
    cdef int used                # how many of `values` the open records take
    cdef Value discarded
    cdef Buffer text

    cdef int read(self, const Rule* rule, Value* fields, Value* out) except -1 nogil
    cdef int read_record(self, const Rule* rule, Buffer* packed, Buffer* references) except -1 nogil
    cdef int call(self, void* function, Value* out) except -1 with gil
    cdef int check_material(self) except -1 with gil
