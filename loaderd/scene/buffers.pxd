from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef struct Buffer:
    uint8_t* data
    size_t size
    size_t capacity


cdef struct Entry:
    size_t start
    uint32_t size
    uint32_t hash


cdef struct Interner:
    Buffer keys     # every key's bytes, one after another
    Buffer entries  # Entry, by id
    uint32_t* slots  # id + 1, or 0 where free
    size_t slot_count


cdef int grow(Buffer* buffer, size_t extra) except -1 nogil
cdef void release(Buffer* buffer) noexcept nogil
cdef bytes as_bytes(const Buffer* buffer)

cdef uint64_t hash_bytes(uint64_t state, const void* data, size_t size) noexcept nogil
cdef Py_ssize_t look_up(const Interner* table, const void* key, size_t size) noexcept nogil
cdef Py_ssize_t intern(Interner* table, const void* key, size_t size) except -1 nogil
cdef bytes key_of(const Interner* table, size_t id)
cdef void release_interner(Interner* table) noexcept nogil


cdef inline void* claim(Buffer* buffer, size_t size) except NULL nogil:
    """Lengthen a buffer, and return the new room. Pointers into it are void afterwards."""
    if buffer.capacity - buffer.size <= size:
        grow(buffer, size)
    buffer.size += size
    return buffer.data + buffer.size - size


cdef inline int append(Buffer* buffer, const void* data, size_t size) except -1 nogil:
    memcpy(claim(buffer, size), data, size)
    return 0


cdef inline size_t key_count(const Interner* table) noexcept nogil:
    return table.entries.size // sizeof(Entry)
