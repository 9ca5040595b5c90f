cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from loaderd.formats.maszyna.core.fields cimport FieldReader
from loaderd.formats.maszyna.core.rules cimport Form, Grammar
from loaderd.formats.maszyna.core.transforms cimport Vector
from loaderd.scene.buffers cimport Buffer
from loaderd.scene.packing cimport Bytes


cdef enum Outcome:
    FINISHED    # written, or dropped with a report
    FOR_PYTHON  # a function reads this statement
    UNUSUAL     # its record is read, and waits for Python to finish it
    FULL        # written, and the batch should end here


# What resolving needs to know of a record without unpacking it. groups.py reads these too.
cdef struct Note:
    uint64_t references_end
    int32_t site
    uint32_t line
    uint32_t record_type
    uint32_t unnamed_id  # where in the record an id that is still to be hashed stands, or 0


# The records of one kind in the batch that is being written.
cdef struct KindBuffers:
    Buffer data
    Buffer ids
    Buffer rows
    Buffer tips  # of tracks and wires, as `Ends` has them
    Buffer gaps
    Buffer references
    Buffer notes
    Buffer marked  # uint32_t, rows


cdef enum:
    MAX_KINDS = 48


@cython.final
cdef class RecordWriter:
    cdef Grammar grammar
    cdef FieldReader fields
    cdef Buffer packed, references  # of the record that was read last
    cdef int record_type            # likewise
    cdef KindBuffers* tracks
    cdef KindBuffers* wires
    cdef KindBuffers by_kind[MAX_KINDS]

    cdef int write_statement(self) except -1 nogil
    cdef int write_anchor(self, Vector position) except -1 nogil
    cdef int write(self, const Form* form) except -1 nogil
    cdef int end_record(
        self, KindBuffers* buffers, size_t first, int record_type, bint is_marked, size_t unnamed_id
    ) except -1 nogil
