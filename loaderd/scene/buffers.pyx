"""The two containers of the Cython core, both usable without the GIL.

A `Buffer` is bytes that grow. An `Interner` numbers byte strings in the order that it first meets
them. Both start as zeroed memory, and their owner releases them.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp

cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15


cdef int grow(Buffer* buffer, size_t extra) except -1 nogil:
    cdef size_t capacity = max(2 * buffer.capacity, buffer.size + extra + 64)
    cdef void* data = realloc(buffer.data, capacity)
    if data == NULL:
        raise MemoryError()
    buffer.data = <uint8_t*>data
    buffer.capacity = capacity
    return 0


cdef void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer[0] = Buffer(NULL, 0, 0)


cdef bytes as_bytes(const Buffer* buffer):
    return PyBytes_FromStringAndSize(<const char*>buffer.data, buffer.size)


cdef uint64_t hash_bytes(uint64_t state, const void* data, size_t size) noexcept nogil:
    """Mix bytes into a hash. Random choices come from it, so a change here changes what a seed means."""
    cdef const uint8_t* key = <const uint8_t*>data
    cdef uint64_t word = 0
    cdef size_t at = 0
    state += size * GOLDEN_RATIO
    while at + 8 <= size:
        memcpy(&word, key + at, 8)
        state = (state ^ word) * GOLDEN_RATIO
        state ^= state >> 32
        at += 8
    word = 0
    while at < size:
        word = word << 8 | key[at]
        at += 1
    state = (state ^ word) * GOLDEN_RATIO
    state = (state ^ state >> 32) * GOLDEN_RATIO
    return state ^ state >> 32


cdef int double_slots(Interner* table) except -1 nogil:
    cdef size_t count = 2 * table.slot_count or 16, id, slot
    cdef uint32_t* slots = <uint32_t*>calloc(count, sizeof(uint32_t))
    if slots == NULL:
        raise MemoryError()
    for id in range(key_count(table)):
        slot = (<Entry*>table.entries.data)[id].hash & (count - 1)
        while slots[slot]:
            slot = (slot + 1) & (count - 1)
        slots[slot] = id + 1
    free(table.slots)
    table.slots = slots
    table.slot_count = count
    return 0


cdef inline uint32_t* slot_for(const Interner* table, const void* key, size_t size, uint32_t hash) noexcept nogil:
    cdef size_t slot = hash & (table.slot_count - 1)
    cdef Entry* entry
    while table.slots[slot]:
        entry = <Entry*>table.entries.data + table.slots[slot] - 1
        if entry.hash == hash and entry.size == size and not memcmp(table.keys.data + entry.start, key, size):
            break
        slot = (slot + 1) & (table.slot_count - 1)
    return table.slots + slot


cdef Py_ssize_t look_up(const Interner* table, const void* key, size_t size) noexcept nogil:
    """Return a key's id, or -1 if it has none."""
    if table.slot_count == 0:
        return -1
    return <Py_ssize_t>slot_for(table, key, size, hash_bytes(0, key, size))[0] - 1


cdef Py_ssize_t intern(Interner* table, const void* key, size_t size) except -1 nogil:
    if 2 * key_count(table) >= table.slot_count:
        double_slots(table)
    cdef uint32_t hash = hash_bytes(0, key, size)
    cdef uint32_t* slot = slot_for(table, key, size, hash)
    if slot[0] == 0:
        append(&table.keys, key, size)
        (<Entry*>claim(&table.entries, sizeof(Entry)))[0] = Entry(table.keys.size - size, size, hash)
        slot[0] = key_count(table)
    return slot[0] - 1


cdef bytes key_of(const Interner* table, size_t id):
    if id >= key_count(table):
        raise IndexError(id)
    cdef Entry* entry = <Entry*>table.entries.data + id
    return PyBytes_FromStringAndSize(<const char*>table.keys.data + entry.start, entry.size)


cdef void release_interner(Interner* table) noexcept nogil:
    release(&table.keys)
    release(&table.entries)
    free(table.slots)
    table.slots = NULL
    table.slot_count = 0
