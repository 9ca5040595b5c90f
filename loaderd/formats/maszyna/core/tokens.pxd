from libc.stdint cimport int32_t, uint8_t, uint32_t

from loaderd.scene.buffers cimport Buffer


# The words that the core tells apart. Each is spelled as its name without K_, in lower case,
# but for the symbols. Their order matters: the tests below compare with the ends of each group.
cpdef enum Keyword:
    K_UNKNOWN

    # Node types: infrastructure, then visual. `sound` is an event type too.
    K_TRACK, K_TRACTION, K_TRACTIONPOWERSOURCE, K_MEMCELL, K_EVENTLAUNCHER, K_DYNAMIC
    K_MODEL, K_TRIANGLES, K_TRIANGLE_STRIP, K_TRIANGLE_FAN, K_LINES, K_LINE_STRIP, K_LINE_LOOP
    K_SOUND
    # Event types.
    K_UPDATEVALUES, K_ADDVALUES, K_COPYVALUES, K_GETVALUES, K_PUTVALUES, K_WHOIS, K_LOGVALUES
    K_MULTIPLE, K_SWITCH, K_TRACKVEL, K_VOLTAGE, K_LIGHTS, K_ANIMATION, K_TEXTURE, K_VISIBLE
    K_FRICTION, K_MESSAGE
    # Terminators of nodes and events.
    K_ENDTRACK, K_ENDTRACTION, K_ENDMEMCELL, K_ENDDYNAMIC, K_ENDMODEL, K_ENDTRI, K_ENDLINE
    K_ENDSOUND, K_ENDEVENT

    # Starts of statements: with a header, with no field, with fixed fields, with a terminator.
    K_NODE, K_EVENT
    K_ENDORIGIN, K_ENDSCALE, K_GROUP, K_ENDGROUP, K_ENDTRAINSET, K_FIRSTINIT
    K_ORIGIN, K_ROTATE, K_SCALE, K_TRAINSET, K_LUA
    K_ASSIGNMENT, K_CONFIG, K_TIME, K_ATMO, K_SKY, K_CAMERA, K_LIGHT, K_DESCRIPTION, K_TEST
    K_ISOLATED, K_AREA, K_TERRAIN, K_EDITORTERRAIN
    # Those terminators, in the same order.
    K_ENDASSIGNMENT, K_ENDCONFIG, K_ENDTIME, K_ENDATMO, K_ENDSKY, K_ENDCAMERA, K_ENDLIGHT
    K_ENDDESCRIPTION, K_ENDTEST, K_ENDISOLATED, K_ENDAREA, K_ENDTERRAIN, K_ENDEDITORTERRAIN

    K_INCLUDE, K_END, K_NONE, K_OPEN_SET, K_CLOSE_SET, K_STAR
    K_LIGHTCOLORS, K_ANGLES, K_NOTRANSITION
    K_MATERIAL, K_ENDMATERIAL, K_AMBIENT, K_DIFFUSE, K_SPECULAR
    K_SLEEPERMODEL, K_MEMCOMPARE, K_MEMCOMPAREEX, K_LOADTRACTION, K_TRUE, K_YES


cdef enum:
    NUMBER = 1        # the whole token is a number
    SHORT = 2         # it has no text, as `value` and `decimals` spell it
    FOLDS = 4         # its lower-cased text differs, and follows its text and a NUL
    PLACEHOLDER = 8   # it holds a (pN)
    CAPITALS = 16     # its lower-cased text has capitals, which stood in quotes
    ONE_WAY = 32      # it means something only once lower-cased: `Include`, `(P1)`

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


cdef inline bint is_node_type(int keyword) noexcept nogil:
    return K_TRACK <= keyword <= K_SOUND


cdef inline bint is_event_type(int keyword) noexcept nogil:
    return K_SOUND <= keyword <= K_MESSAGE


cdef inline bint is_terminator(int keyword) noexcept nogil:
    return K_ENDTRACK <= keyword <= K_ENDEVENT


cdef inline bint starts_statement(int keyword) noexcept nogil:
    return K_NODE <= keyword <= K_EDITORTERRAIN


cdef inline bint starts_block(int keyword) noexcept nogil:
    return K_ASSIGNMENT <= keyword <= K_EDITORTERRAIN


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
