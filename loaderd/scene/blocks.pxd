cimport cython
from libc.stdint cimport uint32_t, uint64_t

from loaderd.scene.buffers cimport Buffer
from loaderd.scene.packing cimport Bytes


cdef struct Row:
    uint64_t end     # of its record, in `data`
    uint64_t id_end  # in `ids`
    uint32_t hash    # of its id


cdef class RecordBlock:
    cdef bytes data, ids, index
    cdef const Row* rows
    cdef size_t count
    cdef Py_hash_t hash
    cdef readonly size_t size  # of all its bytes
    cdef Bytes all_data, all_ids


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
    cdef bytes patched(self, uint64_t start, uint64_t end)


@cython.final
cdef class BlockBuilder:
    cdef Buffer data, ids, rows

    cdef int end_record(self, Bytes id) except -1 nogil
    cdef int copy_record(self, RecordBlock block, size_t row) except -1 nogil
    cpdef RecordBlock finish(self)


cdef inline Bytes record_at(RecordBlock block, size_t row) noexcept nogil:
    cdef uint64_t start = block.rows[row - 1].end if row else 0
    return Bytes(block.all_data.start + start, block.all_data.start + block.rows[row].end)


cdef inline Bytes id_at(RecordBlock block, size_t row) noexcept nogil:
    cdef uint64_t start = block.rows[row - 1].id_end if row else 0
    return Bytes(block.all_ids.start + start, block.all_ids.start + block.rows[row].id_end)


cdef struct Slot:
    uint32_t hash
    uint32_t entry  # its index plus one, or 0 where the slot is free


cdef struct Entry:
    uint32_t block
    uint32_t row


cdef class BlockIndex:
    cdef list blocks
    cdef Buffer entries  # Entry, one for each record
    cdef Buffer slots    # Slot, for the first record with each id
    cdef Buffer pointers  # PyObject*, the blocks
    cdef list repeats

    cdef Slot* slot_for(self, Bytes id, uint32_t hash) noexcept nogil
    cdef Py_ssize_t entry_for(self, str id) except -2
