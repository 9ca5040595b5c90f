from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef enum:
    PADDED_SIZE = 32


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
    Buffer slots    # uint32_t: id + 1, or 0 where free
    size_t slot_count


cdef int out_of_memory() except -1 with gil
cdef int grow(Buffer* buffer, size_t extra) except -1 nogil
cdef void give_back(void* data, size_t capacity) noexcept nogil
cdef bytes as_bytes(const Buffer* buffer)

cdef Py_ssize_t add_key(Interner* table, const void* key, size_t size, uint32_t hash) except -1 nogil
cdef bytes key_of(const Interner* table, size_t id)
cdef void release_interner(Interner* table) noexcept nogil


cdef inline void release(Buffer* buffer) noexcept nogil:
    if buffer.data:
        give_back(buffer.data, buffer.capacity)
        buffer[0] = Buffer(NULL, 0, 0)


cdef inline void* claim(Buffer* buffer, size_t size) except NULL nogil:
    """Lengthen a buffer, and return the new room. Pointers into it are void afterwards."""
    if buffer.capacity - buffer.size <= size:
        grow(buffer, size)
    buffer.size += size
    return buffer.data + buffer.size - size


cdef inline int append(Buffer* buffer, const void* data, size_t size) except -1 nogil:
    memcpy(claim(buffer, size), data, size)
    return 0


cdef inline int append_padded(Buffer* buffer, const void* data, size_t size) except -1 nogil:
    """There must be PADDED_SIZE bytes to read at `data`, as there are in any buffer that is not empty.

    Copying that many takes one or two instructions, and copying a varying size takes a call.
    """
    if size > PADDED_SIZE or buffer.capacity - buffer.size <= PADDED_SIZE:
        return append(buffer, data, size)
    memcpy(buffer.data + buffer.size, data, PADDED_SIZE)
    buffer.size += size
    return 0


cdef inline size_t key_count(const Interner* table) noexcept nogil:
    return table.entries.size // sizeof(Entry)


cdef inline uint64_t mix(uint64_t state, uint64_t word) noexcept nogil:
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    return state ^ state >> 32


cdef inline uint64_t hash_bytes(uint64_t state, const void* data, size_t size) noexcept nogil:
    """Mix bytes into a hash. Random choices come from it, so a change here changes what a seed means."""
    cdef const uint8_t* key = <const uint8_t*>data
    cdef uint64_t word = 0
    cdef uint32_t first = 0, last = 0
    cdef size_t at = 0
    state = mix(state, size)
    if size >= 8:  # The last word may overlap the one before.
        while at + 8 < size:
            memcpy(&word, key + at, 8)
            state = mix(state, word)
            at += 8
        memcpy(&word, key + size - 8, 8)
    elif size >= 4:
        memcpy(&first, key, 4)
        memcpy(&last, key + size - 4, 4)
        word = <uint64_t>first << 32 | last
    elif size:
        word = key[0] << 16 | key[size // 2] << 8 | key[size - 1]
    return mix(mix(state, word), 0)


cdef inline uint32_t* slot_for(
    const Interner* table, const void* key, size_t size, uint32_t hash
) noexcept nogil:
    cdef size_t slot = hash & (table.slot_count - 1)
    cdef uint32_t* slots = <uint32_t*>table.slots.data
    cdef Entry* entry
    while slots[slot]:
        entry = <Entry*>table.entries.data + slots[slot] - 1
        if entry.hash == hash and entry.size == size and not memcmp(table.keys.data + entry.start, key, size):
            break
        slot = (slot + 1) & (table.slot_count - 1)
    return slots + slot


cdef inline Py_ssize_t look_up(const Interner* table, const void* key, size_t size) noexcept nogil:
    """Return a key's id, or -1 if it has none."""
    return <Py_ssize_t>slot_for(table, key, size, hash_bytes(0, key, size))[0] - 1 if table.slot_count else -1


cdef inline Py_ssize_t intern(Interner* table, const void* key, size_t size) except -1 nogil:
    cdef Py_ssize_t id = look_up(table, key, size)
    return id if id >= 0 else add_key(table, key, size, hash_bytes(0, key, size))
