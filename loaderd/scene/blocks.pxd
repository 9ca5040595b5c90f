cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from loaderd.scene.buffers cimport Buffer, append, claim, hash_bytes
from loaderd.scene.packing cimport Bytes


cdef struct Row:
    uint64_t end     # of its record, in the data
    uint32_t id_end  # in `ids`
    uint32_t hash    # of its id


cdef class RecordBlock:
    cdef bytes stored, ids, index
    cdef bint is_compressed
    cdef const Row* rows
    cdef size_t count, data_size
    cdef Py_hash_t hash
    cdef readonly size_t size       # of all its bytes in memory
    cdef readonly size_t sent_size  # of its records
    cdef Bytes all_ids

    @staticmethod
    cdef RecordBlock compressed(const Buffer* data, const Buffer* ids, const Buffer* rows)
    cdef bytes data(self, bint is_for_all)
    cdef bytes between(self, uint64_t start, uint64_t end)


# One byte of a block's data, and the text that takes its place.
cdef struct Patch:
    uint64_t at
    uint64_t text_end


@cython.final
cdef class PatchedBlock(RecordBlock):
    cdef bytes patches, text

    @staticmethod
    cdef PatchedBlock over(RecordBlock block, bytes patches, bytes text)
    cdef size_t patches_before(self, uint64_t at) noexcept
    cdef uint64_t moved(self, uint64_t at) noexcept


@cython.final
cdef class BlockBuilder:
    cdef Buffer data, ids, rows

    cpdef add(self, str id, bytes packed)
    cdef int copy_record(self, RecordBlock block, size_t row) except -1
    cpdef RecordBlock finish(self)


cdef inline int add_row(Buffer* rows, size_t end, Buffer* ids, Bytes id) except -1 nogil:
    append(ids, id.start, id.end - id.start)
    (<Row*>claim(rows, sizeof(Row)))[0] = Row(end, ids.size, hash_bytes(0, id.start, id.end - id.start))
    return 0


cdef inline Bytes record_at(RecordBlock whole, size_t row) except *:
    if <size_t>len(whole.stored) != whole.sent_size or whole.is_compressed:
        raise ValueError("the block is not whole")
    cdef const uint8_t* data = whole.stored
    return Bytes(data + (whole.rows[row - 1].end if row else 0), data + whole.rows[row].end)


cdef inline Bytes id_at(RecordBlock block, size_t row) noexcept nogil:
    cdef uint64_t start = block.rows[row - 1].id_end if row else 0
    return Bytes(block.all_ids.start + start, block.all_ids.start + block.rows[row].id_end)


cdef struct Listed:
    PyObject* block
    size_t first  # the number of its first record


@cython.final
cdef class BlockIndex:
    cdef list blocks
    cdef Buffer listed  # Listed, one for each block
    # A slot is 0, or stands for the first record with an id. Its bits within the mask are that record's
    # number plus one, and the others are those of the id's hash.
    cdef Buffer slots   # uint32_t
    cdef uint32_t mask
    cdef list repeats

    cdef Listed* holder_of(self, size_t number) noexcept
    cdef uint32_t* slot_for(self, Bytes id, uint32_t hash) noexcept
    cdef Py_ssize_t number_of(self, Bytes id) noexcept
