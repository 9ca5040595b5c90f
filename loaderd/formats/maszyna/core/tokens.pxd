from libc.stdint cimport int32_t, uint8_t, uint32_t

from loaderd.scene.buffers cimport Buffer


# The words that the core itself acts on. Each is spelled as its name without K_, in lower case,
# but for the symbols. The grammar table adds its own keywords after these.
cpdef enum Keyword:
    K_UNKNOWN, K_NONE, K_END
    K_NODE, K_EVENT, K_ENDEVENT, K_INCLUDE, K_OPEN_SET, K_CLOSE_SET, K_STAR
    K_MODEL, K_TRIANGLES, K_TRIANGLE_STRIP, K_TRIANGLE_FAN, K_LINES, K_LINE_STRIP, K_LINE_LOOP
    K_ORIGIN, K_ENDORIGIN, K_ROTATE, K_SCALE, K_ENDSCALE, K_GROUP, K_ENDGROUP
    K_DESCRIPTION, K_TEST, K_LIGHT, K_LUA, K_CONFIG, K_LOADTRACTION, K_TRUE, K_YES
    K_LIGHTS, K_LIGHTCOLORS, K_ANGLES, K_NOTRANSITION
    K_MATERIAL, K_ENDMATERIAL, K_AMBIENT, K_DIFFUSE, K_SPECULAR


cpdef enum Role:
    NODE_TYPE = 1
    EVENT_TYPE = 2
    ENDS_NODE = 4         # or an event
    STARTS_STATEMENT = 8
    ENDS_BLOCK = 16


# What the grammar table says of a keyword, as far as it decides where statements start and end.
cdef struct Syntax:
    uint8_t roles
    uint8_t terminator    # of a node type or a block directive
    uint8_t fields        # how many a directive with no terminator has
    uint8_t words         # how many of those, at the start, are names
    uint32_t texts_after  # bit N is set if the Nth token after this one keeps its letter case


cdef enum:
    MAX_KEYWORDS = 256


cdef Syntax SYNTAX[MAX_KEYWORDS]


cdef enum:
    NUMBER = 1        # the whole token is a number
    SHORT = 2         # it has no text, as `value` and `decimals` spell it
    FOLDS = 4         # its lower-cased text differs, and follows its text and a NUL
    PLACEHOLDER = 8   # it holds a (pN)
    CAPITALS = 16     # its lower-cased text has capitals, which stood in quotes
    NEEDS_FOLDING = 32  # it means something only once lower-cased: `Include`, `(P1)`

    MAX_TOKEN_SIZE = 65535
    MAX_SHORT_DIGITS = 15
    SHORT_SIZE = 24   # room for the text of any short decimal


cdef struct Token:
    double value       # its longest numeric prefix
    const char* text
    uint32_t size
    uint32_t line
    int32_t frame      # which open file it stands in
    uint8_t keyword
    uint8_t flags
    uint8_t decimals
    uint8_t parameter  # N, if the token is just (pN)


cdef void describe(Token* token, const char* text, size_t size, bint folds) noexcept nogil
cdef size_t numeric_prefix(const char* text, size_t size, double* value) noexcept nogil
cdef const char* spell(const Token* token, bint folded, char* room, size_t* size) noexcept nogil
cdef int append_text(Buffer* buffer, const Token* token, bint folded) except -1 nogil
cdef str text_of(const Token* token, bint folded)
cdef str name_of(int keyword)


cdef inline bint is_visual_type(int keyword) noexcept nogil:
    return K_MODEL <= keyword <= K_LINE_LOOP


cdef inline bint is_transform(int keyword) noexcept nogil:
    return K_ORIGIN <= keyword <= K_ENDGROUP


cdef inline bint is_node_type(uint8_t keyword) noexcept nogil:
    return SYNTAX[keyword].roles & NODE_TYPE


cdef inline bint is_event_type(uint8_t keyword) noexcept nogil:
    return SYNTAX[keyword].roles & EVENT_TYPE


cdef inline bint is_terminator(uint8_t keyword) noexcept nogil:
    return SYNTAX[keyword].roles & ENDS_NODE


cdef inline bint starts_statement(uint8_t keyword) noexcept nogil:
    return SYNTAX[keyword].roles & STARTS_STATEMENT


cdef inline bint starts_block(uint8_t keyword) noexcept nogil:
    return starts_statement(keyword) and terminator_of(keyword)


cdef inline int terminator_of(uint8_t keyword) noexcept nogil:
    return SYNTAX[keyword].terminator


cdef inline char lower(char letter) noexcept nogil:
    return letter + 32 if c'A' <= letter <= c'Z' else letter


cdef inline bint is_digit(char letter) noexcept nogil:
    return c'0' <= letter <= c'9'


cdef inline double power_of_ten(unsigned int exponent) noexcept nogil:
    return POWERS_OF_TEN[exponent & 15]


cdef inline Token* tokens_in(const Buffer* buffer) noexcept nogil:
    return <Token*>buffer.data


cdef inline Py_ssize_t token_count(const Buffer* buffer) noexcept nogil:
    return buffer.size // sizeof(Token)


cdef extern from *:
    """
    static const double POWERS_OF_TEN[16] __attribute__((unused)) = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    """
    const double POWERS_OF_TEN[16]
