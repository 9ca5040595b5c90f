"""The two containers of the Cython core, both usable without the GIL.

A `Buffer` is bytes that grow. An `Interner` numbers byte strings in the order that it first meets
them. Both start as zeroed memory, and their owner releases them.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdlib cimport calloc, free, realloc

from loaderd.scene.pages cimport prefer_huge_pages


cdef int out_of_memory() except -1 with gil:
    raise MemoryError()


cdef int grow(Buffer* buffer, size_t extra) except -1 nogil:
    cdef size_t capacity = max(2 * buffer.capacity, buffer.size + extra + 64)
    cdef void* data = realloc(buffer.data, capacity)
    if data == NULL:
        out_of_memory()
    prefer_huge_pages(data, capacity)
    buffer.data = <uint8_t*>data
    buffer.capacity = capacity
    return 0


cdef void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer[0] = Buffer(NULL, 0, 0)


cdef bytes as_bytes(const Buffer* buffer):
    cdef bytes copy = PyBytes_FromStringAndSize(NULL, buffer.size)
    prefer_huge_pages(<void*>copy, buffer.size)
    if buffer.size:
        memcpy(PyBytes_AS_STRING(copy), buffer.data, buffer.size)
    return copy


cdef int double_slots(Interner* table) except -1 nogil:
    cdef size_t count = 2 * table.slot_count or 16, id, slot
    cdef uint32_t* slots = <uint32_t*>calloc(count, sizeof(uint32_t))
    if slots == NULL:
        out_of_memory()
    for id in range(key_count(table)):
        slot = (<Entry*>table.entries.data)[id].hash & (count - 1)
        while slots[slot]:
            slot = (slot + 1) & (count - 1)
        slots[slot] = id + 1
    free(table.slots)
    table.slots = slots
    table.slot_count = count
    return 0


cdef Py_ssize_t add_key(Interner* table, const void* key, size_t size, uint32_t hash) except -1 nogil:
    if 2 * key_count(table) >= table.slot_count:
        double_slots(table)
    cdef uint32_t* slot = slot_for(table, key, size, hash)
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
