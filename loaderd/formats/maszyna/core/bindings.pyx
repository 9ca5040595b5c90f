"""Looks up what records refer to: first within their batch, and then among all that FirstInit binds."""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcmp

from loaderd.formats.maszyna.core.records cimport Note
from loaderd.scene.blocks cimport BlockIndex
from loaderd.scene.buffers cimport Buffer, append, as_bytes, release
from loaderd.scene.packing cimport Bytes


@cython.final
cdef class Names:
    """The ids that references can name: those of the first `len(used)` records.

    `used` marks each record that something has referred to.
    """

    cdef bytes prefix
    cdef BlockIndex index
    cdef readonly bytearray used

    def __cinit__(self, str prefix, BlockIndex index not None, used):
        self.prefix, self.index, self.used = prefix.encode(), index, bytearray(used)

    def lacking(self, bytes references not None):
        """Return the references that name none of these records, each with a NUL after it."""
        cdef Buffer found = Buffer(NULL, 0, 0)
        cdef Bytes rest = Bytes(references, <const uint8_t*>references + len(references)), id
        try:
            while rest.start < rest.end:
                id = next_reference(&rest)
                if not self.bind(id):
                    append(&found, id.start, id.end + 1 - id.start)
            return as_bytes(&found)
        finally:
            release(&found)

    cdef inline bint is_kind_of(self, Bytes id):
        cdef Py_ssize_t size = len(self.prefix)
        return id.end - id.start >= size and not memcmp(id.start, <char*>self.prefix, size)

    cdef inline bint bind(self, Bytes id):
        cdef Py_ssize_t found = self.index.number_of(id)
        if not 0 <= found < len(self.used):
            return False
        (<char*>self.used)[found] = True
        return True


def unbound_rows(list names not None, bytes references not None, bytes notes not None=b""):
    """Return the rows of a group that refer to something that the `Names` of its kind lacks."""
    cdef const Note* note = <const Note*><const char*>notes
    cdef const uint8_t* first = references
    cdef Bytes rest = Bytes(first, first + len(references)), id
    cdef Py_ssize_t row = 0, count = len(notes) // sizeof(Note)
    cdef Names kind = names[0]
    cdef list rows = []
    while rest.start < rest.end:
        id = next_reference(&rest)
        if not kind.is_kind_of(id):
            for kind in names:
                if kind.is_kind_of(id):
                    break
        if not kind.bind(id):
            while row < count - 1 and note[row].references_end <= <size_t>(id.start - first):
                row += 1
            if not rows or rows[-1] != row:
                rows.append(row)
    return rows


cdef inline Bytes next_reference(Bytes* rest) noexcept:
    """A reference is an id with a NUL after it. `bytes` end in a NUL, so the search always stops."""
    cdef const uint8_t* start = rest.start
    rest.start = <const uint8_t*>memchr(start, 0, rest.end + 1 - start) + 1
    return Bytes(start, rest.start - 1)
