# Cuts text into tokens. It is all inline, as the compiler's loop is its only caller.
#
# The text holds no NUL and is followed by one. Every loop here stops at it.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport strchr, strstr

from loaderd.formats.maszyna.core.codes cimport (
    DECIMAL, DECIMALS_SHIFT, MANTISSA_SHIFT, NEGATIVE, QUOTE_OVER_LINES, UNCLOSED_QUOTE,
)
from loaderd.formats.maszyna.core.tokens cimport MAX_SHORT_DIGITS, MAX_TOKEN_SIZE, is_digit, lower
from loaderd.scene.buffers cimport Buffer, append


cdef struct Lexer:
    const char* at
    const char* end
    const char* no_quote_closes_before
    uint32_t line
    char line_end


cdef inline bint is_separator(char letter) noexcept nogil:
    return letter in b" \r\n\t;"


cdef inline bint ends_token(const char* at) noexcept nogil:
    return at[0] in b" \r\n\t;\0" or (at[0] == c'/' and at[1] in b"/*")


cdef inline bint skip_to_token(Lexer* lexer) noexcept nogil:
    """Return False, standing at its start, on meeting a comment that is never closed."""
    cdef const char* at = lexer.at
    cdef const char* close
    while True:
        if is_separator(at[0]):
            lexer.line += at[0] == lexer.line_end
            at += 1
        elif at[0] != c'/' or at[1] not in b"/*":
            lexer.at = at
            return True
        elif at[1] == c'/':
            close = strchr(at, lexer.line_end)
            at = close if close else lexer.end
        else:
            close = strstr(at + 2, b"*/")
            if close == NULL:
                return False
            while at < close + 2:
                lexer.line += at[0] == lexer.line_end
                at += 1


cdef inline uint64_t read_short_decimal(Lexer* lexer) noexcept nogil:
    """Return the code of a number that can be spelled again from its value, or 0 for any other token."""
    cdef const char* first = lexer.at + (lexer.at[0] == c'-')
    cdef const char* at = first
    cdef uint64_t mantissa = 0, decimals = 0, digits
    while is_digit(at[0]):
        mantissa = mantissa * 10 + (at[0] - c'0')
        at += 1
    digits = at - first
    if digits == 0 or (digits > 1 and first[0] == c'0'):
        return 0
    if at[0] == c'.' and is_digit(at[1]):
        at += 1
        while is_digit(at[0]):
            mantissa = mantissa * 10 + (at[0] - c'0')
            at += 1
        decimals = at - first - digits - 1
    if digits + decimals > MAX_SHORT_DIGITS or not ends_token(at):
        return 0
    cdef uint64_t sign = NEGATIVE if first != lexer.at else 0
    lexer.at = at
    return mantissa << MANTISSA_SHIFT | decimals << DECIMALS_SHIFT | sign | DECIMAL


cdef inline bint read_plain_word(Lexer* lexer) noexcept nogil:
    """Skip a token, unless it has a quote in it."""
    cdef const char* at = lexer.at
    while <unsigned char>at[0] > c';' or not (ends_token(at) or at[0] == c'"'):
        at += 1
    if at[0] == c'"':
        return False
    lexer.at = at
    return True


cdef inline const char* closing_quote(Lexer* lexer, const char* at) noexcept nogil:
    """Return the quote that closes the one before `at`, or NULL."""
    cdef const char* start = at
    while at[0] and at[0] != c'"':
        if at - start > MAX_TOKEN_SIZE or (at[0] == lexer.line_end and at < lexer.no_quote_closes_before):
            break
        at += 2 if at[0] == c'\\' and at[1] else 1
    if at[0] == c'"':
        return at
    lexer.no_quote_closes_before = max(at, lexer.no_quote_closes_before)
    return NULL


cdef inline int read_quoted_word(Lexer* lexer, Buffer* text, Buffer* folded) except -1 nogil:
    """Read a token with quotes in both its spellings, and return the Mark of its problem, or 0."""
    cdef const char* at = lexer.at
    cdef const char* close
    cdef char letter
    cdef int mark = 0
    while not ends_token(at):
        if at[0] != c'"':
            letter = lower(at[0])
            append(text, at, 1)
            append(folded, &letter, 1)
            at += 1
            continue
        at += 1
        close = closing_quote(lexer, at)
        if close == NULL:  # The quote is dropped, so that it costs nothing that follows.
            mark = UNCLOSED_QUOTE
            continue
        while at < close:
            at += at[0] == c'\\'
            if at[0] == lexer.line_end:
                lexer.line += 1
                mark = mark or QUOTE_OVER_LINES
                append(text, b"\n", 1)
                append(folded, b"\n", 1)
            elif at[0] != c'\r':
                append(text, at, 1)
                append(folded, at, 1)
            at += 1
        at += 1
    lexer.at = at
    return mark
