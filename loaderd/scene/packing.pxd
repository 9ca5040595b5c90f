# Writes and reads MessagePack without the GIL. Values get the very bytes that msgspec gives them,
# since the id of an unnamed record is a hash of those.

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from loaderd.scene.buffers cimport Buffer, append, claim


cdef extern from *:
    uint64_t __builtin_bswap64(uint64_t) nogil


cdef enum:
    NIL = 0xC0
    FLOAT = 0xCB
    FLOAT_SIZE = 9


cdef struct Bytes:
    const uint8_t* start
    const uint8_t* end


cdef inline int pack_tagged(Buffer* out, uint8_t tag, uint64_t value, size_t size) except -1 nogil:
    """Write a tag, and then the lowest bytes of a value with the highest of them first."""
    cdef uint8_t* at = <uint8_t*>claim(out, 1 + size)
    value = __builtin_bswap64(value)
    at[0] = tag
    memcpy(at + 1, <uint8_t*>&value + 8 - size, size)
    return 0


cdef inline int pack_float(Buffer* out, double value) except -1 nogil:
    cdef uint64_t bits = 0
    memcpy(&bits, &value, 8)
    return pack_tagged(out, FLOAT, bits, 8)


cdef inline int pack_integer(Buffer* out, int32_t value) except -1 nogil:
    if -32 <= value < 128:
        return pack_tagged(out, <uint8_t>value, 0, 0)
    if -128 <= value < 256:
        return pack_tagged(out, 0xD0 if value < 0 else 0xCC, value, 1)
    if -32768 <= value < 65536:
        return pack_tagged(out, 0xD1 if value < 0 else 0xCD, value, 2)
    return pack_tagged(out, 0xD2 if value < 0 else 0xCE, value, 4)


cdef inline int start_array(Buffer* out, size_t count) except -1 nogil:
    if count < 16:
        return pack_tagged(out, 0x90 | count, 0, 0)
    return pack_tagged(out, 0xDC, count, 2) if count < 65536 else pack_tagged(out, 0xDD, count, 4)


cdef inline int start_map(Buffer* out, size_t count) except -1 nogil:
    return pack_tagged(out, 0x80 | count, 0, 0) if count < 16 else pack_tagged(out, 0xDE, count, 2)


cdef inline int start_text(Buffer* out, size_t size) except -1 nogil:
    if size < 32:
        return pack_tagged(out, 0xA0 | size, 0, 0)
    if size < 256:
        return pack_tagged(out, 0xD9, size, 1)
    return pack_tagged(out, 0xDA, size, 2) if size < 65536 else pack_tagged(out, 0xDB, size, 4)


cdef inline int pack_text(Buffer* out, const void* text, size_t size) except -1 nogil:
    start_text(out, size)
    return append(out, text, size)


# A reader takes a value from the start of some bytes. On bytes that are not what it expects, it
# takes them all, and gives nothing.

cdef inline uint64_t take_unsigned(Bytes* data, size_t size) noexcept nogil:
    cdef uint64_t value = 0
    if <size_t>(data.end - data.start) < size:
        data.start = data.end
        return 0
    memcpy(<uint8_t*>&value + 8 - size, data.start, size)
    data.start += size
    return __builtin_bswap64(value)


cdef inline double take_float(Bytes* data) noexcept nogil:
    cdef double value = 0
    if take_unsigned(data, 1) != FLOAT:
        data.start = data.end
    cdef uint64_t bits = take_unsigned(data, 8)
    memcpy(&value, &bits, 8)
    return value


cdef inline size_t take_count(Bytes* data) noexcept nogil:
    """Take the start of an array or a map, and return how many entries follow."""
    cdef uint8_t tag = take_unsigned(data, 1)
    if 0x80 <= tag < 0xA0:
        return tag & 15
    if 0xDC <= tag <= 0xDF:
        return take_unsigned(data, 4) if tag & 1 else take_unsigned(data, 2)
    data.start = data.end
    return 0


cdef inline Bytes take_text(Bytes* data) noexcept nogil:
    cdef uint8_t tag = take_unsigned(data, 1)
    cdef size_t size = tag & 31
    if 0xD9 <= tag <= 0xDB:
        size = take_unsigned(data, 1 << (tag - 0xD9))
    elif not 0xA0 <= tag < 0xC0:
        data.start = data.end
    size = min(size, <size_t>(data.end - data.start))
    data.start += size
    return Bytes(data.start - size, data.start)


cdef inline void skip_value(Bytes* data) noexcept nogil:
    cdef size_t left = 1
    cdef uint8_t tag
    while left and data.start < data.end:
        tag, left = data.start[0], left - 1
        if tag == FLOAT:
            take_float(data)
        elif 0xA0 <= tag < 0xC0 or 0xD9 <= tag <= 0xDB:
            take_text(data)
        elif 0x80 <= tag < 0xA0 or 0xDC <= tag <= 0xDF:
            left += take_count(data) * (2 if tag < 0x90 or tag >= 0xDE else 1)
        else:
            data.start += 1
            if 0xCC <= tag <= 0xD3:
                take_unsigned(data, 1 << (tag & 3))


cdef inline bint is_text(Bytes text, const char* expected, size_t size) noexcept nogil:
    return <size_t>(text.end - text.start) == size and memcmp(text.start, expected, size) == 0
