# The codes that a twin's token stream is made of. docs/twins.md describes them.
#
#   bits 0-2  the code's size in bytes, less one
#   bit  3    the token stands one line further down
#   bit  4    1 for a short decimal:  bit 5 its sign, bits 6-9 its decimals, the rest its mantissa
#             0 for anything else:    bits 5-6 a kind, the rest an argument

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef extern from *:
    int __builtin_clzll(unsigned long long) nogil


cdef enum:
    NEXT_LINE = 1 << 3
    DECIMAL = 1 << 4
    NEGATIVE = 1 << 5
    DECIMALS_SHIFT = 6
    MANTISSA_SHIFT = 10

    KIND_MASK = 3 << 5
    WORD = 0 << 5     # the argument is its index
    DOUBLE = 1 << 5   # the argument is the size of its text; 8 bytes and that text follow
    LINES = 2 << 5    # the argument is how many lines to go down
    MARK = 3 << 5     # the argument is a Mark
    ARGUMENT_SHIFT = 7

    PADDING = 8       # bytes after the last code, so that any code can be read as 64 bits


cdef enum Mark:
    VISUAL_RUN          # a RunHeader follows, and then that much of whole, unnamed visual nodes
    INFRASTRUCTURE_RUN  # likewise, of whole infrastructure nodes and events
    UNCLOSED_QUOTE
    QUOTE_OVER_LINES
    UNCLOSED_COMMENT


cdef struct RunHeader:
    uint32_t size
    uint32_t lines
    uint32_t parameters  # how many it uses; it may be jumped only if those are there, and are inert


cdef inline size_t write_code(uint8_t* at, uint64_t code) noexcept nogil:
    """Write up to 8 bytes, and return how many of them count."""
    cdef size_t extra = (63 - __builtin_clzll(code | 1)) >> 3
    code |= extra
    memcpy(at, &code, 8)
    return extra + 1


cdef inline const uint8_t* read_code(const uint8_t* at, uint64_t* code) noexcept nogil:
    cdef size_t extra = at[0] & 7
    memcpy(code, at, 8)
    code[0] &= (~<uint64_t>0) >> (56 - 8 * extra)
    return at + extra + 1
