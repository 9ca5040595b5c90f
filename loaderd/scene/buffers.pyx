"""The two containers of the Cython core, both usable without the GIL.

A `Buffer` is bytes that grow. An `Interner` numbers byte strings in the order that it first meets
them. Both start as zeroed memory, and their owner releases them.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memset

from loaderd.scene.pages cimport prefer_huge_pages


# Small buffers are recycled. A job's are mostly grown by one thread and released by another, and in
# `malloc` those two would keep putting each other to sleep.
cdef extern from * nogil:
    """
    #ifndef __has_feature
    #define __has_feature(name) 0
    #endif
    #if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    #define try_lock(lock) 0  /* It must see each buffer freed. */
    #else
    #define try_lock(lock) !__sync_lock_test_and_set(lock, 1)
    #endif
    """
    bint try_lock(long* lock)
    void unlock "__sync_lock_release"(long* lock)

cdef enum:
    SIZE_CLASSES = 11  # each twice as large as the one before
    MAX_SPARE_BYTES = 4 << 20

cdef size_t SMALLEST = 512, spare_bytes = 0
cdef void* spares[SIZE_CLASSES]  # Each starts with a pointer to the next of its size.
cdef long spares_lock = 0  # Whoever finds it taken does not wait, and goes to `malloc`.


cdef int out_of_memory() except -1 with gil:
    raise MemoryError()


cdef int grow(Buffer* buffer, size_t extra) except -1 nogil:
    cdef size_t capacity = max(2 * buffer.capacity, buffer.size + extra + 1), size_class = class_of(capacity)
    cdef Buffer grown = Buffer(NULL, buffer.size, capacity)
    if size_class < SIZE_CLASSES:
        grown.capacity = SMALLEST << size_class
        grown.data = <uint8_t*>(take_spare(size_class) or malloc(grown.capacity))
        if grown.data and buffer.data:
            memcpy(grown.data, buffer.data, buffer.size)
            release(buffer)
    else:
        grown.data = <uint8_t*>realloc(buffer.data, capacity)
    if grown.data == NULL:
        out_of_memory()
    prefer_huge_pages(grown.data, grown.capacity)
    buffer[0] = grown
    return 0


cdef void give_back(void* data, size_t capacity) noexcept nogil:
    if not keep_spare(data, capacity):
        free(data)


cdef inline size_t class_of(size_t capacity) noexcept nogil:
    cdef size_t size_class = 0
    while size_class < SIZE_CLASSES and SMALLEST << size_class < capacity:
        size_class += 1
    return size_class


cdef void* take_spare(size_t size_class) noexcept nogil:
    global spare_bytes
    if not try_lock(&spares_lock):
        return NULL
    cdef void* data = spares[size_class]
    if data:
        spares[size_class] = (<void**>data)[0]
        spare_bytes -= SMALLEST << size_class
    unlock(&spares_lock)
    return data


cdef bint keep_spare(void* data, size_t capacity) noexcept nogil:
    global spare_bytes
    cdef size_t size_class = class_of(capacity)
    if size_class == SIZE_CLASSES or capacity != SMALLEST << size_class or not try_lock(&spares_lock):
        return False
    cdef bint is_kept = spare_bytes + capacity <= MAX_SPARE_BYTES
    if is_kept:
        (<void**>data)[0], spares[size_class] = spares[size_class], data
        spare_bytes += capacity
    unlock(&spares_lock)
    return is_kept


cdef bytes as_bytes(const Buffer* buffer):
    cdef bytes copy = PyBytes_FromStringAndSize(NULL, buffer.size)
    prefer_huge_pages(<void*>copy, buffer.size)
    if buffer.size:
        memcpy(PyBytes_AS_STRING(copy), buffer.data, buffer.size)
    return copy


cdef int double_slots(Interner* table) except -1 nogil:
    cdef size_t count = 2 * table.slot_count or 64, id, slot
    cdef Buffer room = Buffer(NULL, 0, 0)
    cdef uint32_t* slots = <uint32_t*>claim(&room, count * sizeof(uint32_t))
    memset(slots, 0, room.size)
    for id in range(key_count(table)):
        slot = (<Entry*>table.entries.data)[id].hash & (count - 1)
        while slots[slot]:
            slot = (slot + 1) & (count - 1)
        slots[slot] = id + 1
    release(&table.slots)
    table.slots, table.slot_count = room, count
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
    release(&table.slots)
    table.slot_count = 0
