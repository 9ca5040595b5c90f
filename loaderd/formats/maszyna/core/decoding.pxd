# Turns codes back into tokens, within one file. `Twin` has checked every code.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from loaderd.formats.maszyna.core.codes cimport (
    ARGUMENT_SHIFT, DECIMAL, DECIMALS_SHIFT, DOUBLE, KIND_MASK, MANTISSA_SHIFT, MARK, NEGATIVE, NEXT_LINE,
    WORD, read_code,
)
from loaderd.formats.maszyna.core.tokens cimport NUMBER, SHORT, Token, power_of_ten


cdef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    const Token* words
    uint32_t line
    int32_t frame


cdef enum:
    GOT_TOKEN = -1
    FILE_ENDS = -2


cdef inline void decode_decimal(uint64_t code, const Cursor* cursor, Token* token) noexcept nogil:
    cdef uint8_t decimals = (code >> DECIMALS_SHIFT) & 15
    cdef double value = <double><int64_t>(code >> MANTISSA_SHIFT) / power_of_ten(decimals)
    cdef uint64_t bits = 0
    memcpy(&bits, &value, 8)
    bits |= <uint64_t>((code & NEGATIVE) != 0) << 63
    token[0] = Token(0, NULL, 0, cursor.line, cursor.frame, 0, NUMBER | SHORT, decimals, 0)
    memcpy(&token.value, &bits, 8)


cdef inline Token* decode_decimals(Cursor* cursor, Token* token, const Token* room_end) noexcept nogil:
    """Decode the short decimals that come next, as far as there is room, and return the token after them."""
    cdef uint64_t code = 0
    while token < room_end and cursor.at < cursor.end and cursor.at[0] & DECIMAL:
        cursor.at = read_code(cursor.at, &code)
        cursor.line += (code & NEXT_LINE) != 0
        decode_decimal(code, cursor, token)
        token += 1
    return token


cdef inline int decode(Cursor* cursor, Token* token) noexcept nogil:
    """Return GOT_TOKEN, FILE_ENDS or a Mark, which must then be given to `pass_mark`."""
    cdef uint64_t code = 0, size
    while cursor.at < cursor.end:
        cursor.at = read_code(cursor.at, &code)
        cursor.line += (code & NEXT_LINE) != 0
        if code & DECIMAL:
            decode_decimal(code, cursor, token)
            return GOT_TOKEN
        if code & KIND_MASK == WORD:
            token[0] = cursor.words[code >> ARGUMENT_SHIFT]
            token.line, token.frame = cursor.line, cursor.frame
            return GOT_TOKEN
        if code & KIND_MASK == DOUBLE:
            size = code >> ARGUMENT_SHIFT
            token[0] = Token(0, <const char*>cursor.at + 8, size, cursor.line, cursor.frame, 0, NUMBER, 0, 0)
            memcpy(&token.value, cursor.at, 8)
            cursor.at += 8 + token.size
            return GOT_TOKEN
        if code & KIND_MASK == MARK:
            return code >> ARGUMENT_SHIFT
        cursor.line += code >> ARGUMENT_SHIFT
    return FILE_ENDS
