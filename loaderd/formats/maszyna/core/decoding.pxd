# Turns codes back into tokens, within one file. `Twin` has checked every code.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from loaderd.formats.maszyna.core.codes cimport *
from loaderd.formats.maszyna.core.frames cimport Cursor, Frame, Frames, frame_at
from loaderd.formats.maszyna.core.tokens cimport NUMBER, SHORT, Token, power_of_ten


cdef enum:
    GOT_TOKEN = -1
    FILE_ENDS = -2


cdef inline int decode(Cursor* cursor, Token* token) noexcept nogil:
    """Return GOT_TOKEN, FILE_ENDS or a Mark, which must then be given to `pass_mark`."""
    cdef uint64_t code = 0, size, decimals
    cdef double value
    while cursor.at < cursor.end:
        cursor.at = read_code(cursor.at, &code)
        cursor.line += (code & NEXT_LINE) != 0
        if code & DECIMAL:
            decimals = (code >> DECIMALS_SHIFT) & 15
            value = <double><int64_t>(code >> MANTISSA_SHIFT) / power_of_ten(decimals)
            value *= 1 - 2 * <int>((code & NEGATIVE) != 0)
            token[0] = Token(value, NULL, 0, cursor.line, cursor.frame, 0, NUMBER | SHORT, decimals, 0)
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


cdef inline int pass_mark(Frames frames, int mark, bint jump) except -1 nogil:
    """Step into or jump over a run, or report what the lexer noted."""
    cdef Cursor* cursor = &frames.cursor
    cdef Token here = Token(0, "", 0, cursor.line, cursor.frame, 0, 0, 0, 0)
    cdef Run run
    if mark == UNCLOSED_QUOTE:
        return frames.report("unclosed-quote", &here, &here)
    if mark == QUOTE_OVER_LINES:
        return frames.report("quote-over-lines", &here, &here)
    if mark == UNCLOSED_COMMENT:
        return frames.report("unclosed-comment", &here, &here)
    memcpy(&run, cursor.at, sizeof(Run))
    cursor.at += sizeof(Run)
    cdef Frame* frame = frame_at(frames, cursor.frame)
    if jump and (run.parameters == 0 or (frame.harmless and run.parameters <= frame.parameter_count)):
        cursor.at += run.size
        cursor.line += run.lines
    return 0


cdef inline int next_in_file(Frames frames, Token* token) except -1 nogil:
    """Return whether there was a token. It is as it was written."""
    cdef int status = decode(&frames.cursor, token)
    while status >= 0:
        pass_mark(frames, status, False)
        status = decode(&frames.cursor, token)
    return status == GOT_TOKEN
