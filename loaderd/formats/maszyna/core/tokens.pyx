"""What a token's text means: its keyword, its number and its placeholders."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport fabs, llround, signbit
from libc.stdint cimport uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod

from loaderd.scene.buffers cimport Interner, append, intern, look_up

cdef enum:
    MAX_KEYWORD_SIZE = 24
    MAX_DIGITS = 800  # more cannot change a double

SYMBOLS = {
    "unknown": "",
    "open_set": "[",
    "close_set": "]",
    "star": "*",
    "ambient": "ambient:",
    "diffuse": "diffuse:",
    "specular": "specular:",
}
cdef list NAMES = []
cdef Interner keywords


def keyword_for(str word):
    """Return the number of a keyword, and make it one if it is not yet."""
    cdef bytes spelled = word.encode()
    if word not in NAMES:
        if len(NAMES) == MAX_KEYWORDS or len(spelled) > MAX_KEYWORD_SIZE:
            raise ValueError(f"there is no room for the keyword {word!r}")
        NAMES.append(word)
    return intern(&keywords, <const char*>spelled, len(spelled))


def define_keyword(str word, roles=0, str terminator="", fields=0, words=0, texts_after=0):
    """Add to what is known of a keyword. All of this must come before any text is compiled."""
    cdef Syntax* syntax = SYNTAX + <int>keyword_for(word)
    syntax.roles |= roles
    syntax.terminator |= keyword_for(terminator)
    syntax.fields |= fields
    syntax.words |= words
    syntax.texts_after |= texts_after


def syntax_table():
    """Return all that a twin's markers depend on, besides its source."""
    return " ".join(NAMES).encode() + (<const char*>SYNTAX)[:sizeof(SYNTAX)]


for name in [each.name[2:].lower() for each in Keyword]:
    keyword_for(SYMBOLS.get(name, name))


cdef str name_of(int keyword):
    return NAMES[keyword]


cdef void describe(Token* token, const char* text, size_t size, bint folds) noexcept nogil:
    """Fill in all that follows from a token's text."""
    cdef const char* folded = text + size + 1 if folds else text
    cdef size_t at
    token.text, token.size = text, size
    token.flags = FOLDS if folds else 0
    token.decimals = token.parameter = 0
    token.keyword = max(0, look_up(&keywords, folded, size)) if size <= MAX_KEYWORD_SIZE else 0
    if numeric_prefix(folded, size, &token.value) == size:
        token.flags |= NUMBER
    if token.keyword == K_INCLUDE and folds:
        token.flags |= NEEDS_FOLDING
    for at in range(size):
        if folded[at] != lower(folded[at]):
            token.flags |= CAPITALS
        if at + 1 < size and folded[at] == c'(' and folded[at + 1] == c'p':
            token.flags |= PLACEHOLDER if text[at + 1] == c'p' else PLACEHOLDER | NEEDS_FOLDING
    if size == 4 and text[0] == c'(' and text[1] == c'p' and is_digit(text[2]) and text[3] == c')':
        token.parameter = text[2] - c'0'


cdef size_t numeric_prefix(const char* text, size_t size, double* value) noexcept nogil:
    """Read a number as the game's C++ streams do, and return how many bytes it takes."""
    cdef char digits[MAX_DIGITS + 32]
    cdef size_t at = 0, count = 0
    cdef long exponent = 0, written = 0
    cdef bint fraction = False, negative
    value[0] = 0
    if at < size and text[at] in b"+-":
        at += 1
    while at < size and (is_digit(text[at]) or (text[at] == c'.' and not fraction)):
        if text[at] == c'.':
            fraction = True
        elif count < MAX_DIGITS:
            digits[count] = text[at]
            count += 1
            exponent -= fraction
        else:
            exponent += not fraction
        at += 1
    if count == 0:
        return 0
    if at < size and text[at] in b"eE":
        at += 1
        negative = at < size and text[at] == c'-'
        if at < size and text[at] in b"+-":
            at += 1
        if at == size or not is_digit(text[at]):
            return 0
        while at < size and is_digit(text[at]):
            written = min(written * 10 + text[at] - c'0', 1_000_000)
            at += 1
        exponent += -written if negative else written
    snprintf(digits + count, 32, "e%ld", exponent)  # With no decimal point, the locale plays no part.
    value[0] = -strtod(digits, NULL) if text[0] == c'-' else strtod(digits, NULL)
    return at


cdef const char* spell(const Token* token, bint folded, char* room, size_t* size) noexcept nogil:
    """Return a token's text. `room` must hold SHORT_SIZE bytes."""
    if not token.flags & SHORT:
        size[0] = token.size
        return token.text + token.size + 1 if folded and token.flags & FOLDS else token.text

    cdef uint64_t mantissa = llround(fabs(token.value) * power_of_ten(token.decimals))
    cdef int at = SHORT_SIZE, digits = 0
    while mantissa or digits <= token.decimals:
        if digits and digits == token.decimals:
            at -= 1
            room[at] = c'.'
        at -= 1
        room[at] = c'0' + mantissa % 10
        mantissa //= 10
        digits += 1
    if signbit(token.value):
        at -= 1
        room[at] = c'-'
    size[0] = SHORT_SIZE - at
    return room + at


cdef int append_text(Buffer* buffer, const Token* token, bint folded) except -1 nogil:
    """Append a token's text and a NUL."""
    cdef char room[SHORT_SIZE]
    cdef size_t size = 0
    cdef const char* text = spell(token, folded, room, &size)
    append(buffer, text, size)
    return append(buffer, b"", 1)


cdef str text_of(const Token* token, bint folded):
    if token.keyword and (folded or token.text == NULL):
        return NAMES[token.keyword]
    cdef char room[SHORT_SIZE]
    cdef size_t size = 0
    cdef const char* text = spell(token, folded, room, &size)
    return PyUnicode_DecodeUTF8(text, size, "replace")
