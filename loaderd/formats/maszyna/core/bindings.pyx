"""Looks up what records refer to, among the names that are defined by FirstInit."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr, memcmp

from loaderd.formats.maszyna.core.records cimport Note
from loaderd.scene.blocks cimport BlockIndex
from loaderd.scene.buffers cimport hash_bytes
from loaderd.scene.packing cimport Bytes


@cython.final
cdef class Names:
    """The ids of one kind. Only the first `early` records bind theirs."""

    cdef bytes prefix
    cdef BlockIndex index
    cdef size_t early
    cdef bytearray used  # by record

    def __cinit__(self, str kind, BlockIndex index not None, size_t early):
        self.prefix, self.index, self.early = f"{kind}:".encode(), index, early
        self.used = bytearray(early)

    def unused(self):
        """Return the early records that no reference has found so far."""
        return [number for number in range(self.early) if not self.used[number]]

    cdef inline bint is_kind_of(self, Bytes id):
        return id.end - id.start >= len(self.prefix) and not memcmp(id.start, <char*>self.prefix, len(self.prefix))

    cdef inline bint bind(self, Bytes id):
        cdef uint32_t found = self.index.slot_for(id, hash_bytes(0, id.start, id.end - id.start)).entry
        if 0 < found <= self.early:
            (<char*>self.used)[found - 1] = True
        return 0 < found <= self.early


def unbound_rows(list names not None, bytes references not None, bytes notes not None):
    """Return the rows of a group that refer to something that none of the `Names` has."""
    cdef const Note* note = <const Note*><const char*>notes
    cdef const uint8_t* first = references
    cdef const uint8_t* end = first + len(references)
    cdef Bytes id = Bytes(first, first)
    cdef Py_ssize_t row = 0, count = len(notes) // sizeof(Note)
    cdef Names kind = names[0]
    cdef list rows = []
    while id.start < end:
        id.end = <const uint8_t*>memchr(id.start, 0, end - id.start)
        if id.end == NULL:
            raise ValueError("a reference has no end")
        if not kind.is_kind_of(id):
            for kind in names:
                if kind.is_kind_of(id):
                    break
        if not kind.bind(id):
            while row < count - 1 and note[row].references_end <= <size_t>(id.start - first):
                row += 1
            if not rows or rows[-1] != row:
                rows.append(row)
        id.start = id.end + 1
    return rows
