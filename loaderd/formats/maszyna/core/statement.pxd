cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t

from loaderd.formats.maszyna.core.framing cimport Extent
from loaderd.formats.maszyna.core.stream cimport TokenStream
from loaderd.formats.maszyna.core.tokens cimport K_NONE, NUMBER, Token
from loaderd.formats.maszyna.core.transforms cimport Transforms, Vector


cdef enum:
    REGION = 250_000          # the game's world reaches so far from the origin, along x and z
    FARTHEST = 1_000_000_000


@cython.final
cdef class Statement:
    cdef TokenStream stream
    cdef Transforms transforms
    cdef const Token* tokens
    cdef Extent extent
    cdef Py_ssize_t at  # the next field
    # What earlier statements decide about how later ones are read.
    cdef public bint in_trainset, roll_fix

    cdef const Token* take(self) except NULL
    cdef int take_number(self, double* number) except -1 nogil
    cdef int take_vector(self, Vector* vector) except -1 nogil
    cdef int check_point(self, Vector position) except -1 nogil
    cdef int read_integer(self, const Token* token, int32_t* value) except -1 nogil
    cdef double faulty_number(self, const Token* token) except 1e300 nogil
    cdef const Token* subject(self) noexcept nogil
    cdef int report_missing_field(self) except -1 nogil


# An error value that is also a result, such as -1, would take the GIL each time that a file has it.
cdef inline double number_at(Statement self, Py_ssize_t index) except 1e300 nogil:
    cdef const Token* token = self.tokens + index
    if token.flags & NUMBER and fabs(token.value) < 1e38:
        return token.value
    return self.faulty_number(token)


cdef inline int vector_at(Statement self, Py_ssize_t index, Vector* vector) except -1 nogil:
    vector.x = number_at(self, index)
    vector.y = number_at(self, index + 1)
    vector.z = number_at(self, index + 2)
    return 0


cdef inline bint is_within(Vector point, double reach) noexcept nogil:
    """False for not-a-number too."""
    return fabs(point.x) < reach and fabs(point.z) < reach and fabs(point.y) < FARTHEST
