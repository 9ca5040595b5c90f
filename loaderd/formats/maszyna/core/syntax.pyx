"""Tells where a statement starts among tokens that ran on, and which tokens keep their letter case."""

from libc.string cimport memcmp, memset

from loaderd.formats.maszyna.core.tokens cimport *

cdef enum:
    FARTHEST_TEXT = 8  # tokens after the keyword that says it is one


cdef Py_ssize_t header_ending_at(const Token* tokens, Py_ssize_t last) noexcept nogil:
    """Return where a node or event starts whose type is `tokens[last]`, or -1.

    `node` and `event` are good names and texts too. It takes the type to show that they are not.
    """
    cdef Py_ssize_t node = last - NODE_HEADER + 1, event = last - EVENT_HEADER + 1
    if node >= 0 and is_node_type(tokens[last].keyword) and tokens[node].keyword == K_NODE:
        return node
    if event >= 0 and is_event_type(tokens[last].keyword) and tokens[event].keyword == K_EVENT:
        return event
    return -1


cdef Py_ssize_t first_directive(
    const Token* tokens, Py_ssize_t start, Py_ssize_t count, int owner
) noexcept nogil:
    """Return where the first whole directive stands in a statement that ran on, or else `count`."""
    cdef Py_ssize_t at, found = count
    cdef char closed[MAX_KEYWORDS]
    cdef bint has_texts = is_event_type(owner) or (is_node_type(owner) and not is_visual_type(owner))
    cdef int keyword
    memset(closed, False, sizeof(closed))
    for at in range(count - 1, start - 1, -1):
        keyword = tokens[at].keyword
        if SYNTAX[keyword].roles & ENDS_BLOCK:
            closed[keyword] = True
        elif starts_block(keyword):
            if closed[terminator_of(keyword)]:
                found = at
                closed[terminator_of(keyword)] = False
        elif keyword == K_SCALE and owner == K_MODEL:
            pass  # It is the model's own option.
        elif has_texts and keeps_case(tokens, at):
            pass  # It is a text.
        elif starts_statement(keyword) and keyword not in (K_NODE, K_EVENT):
            if has_its_fields(tokens + at, count - at):
                found = at
    return found


cdef bint has_its_fields(const Token* directive, Py_ssize_t count) noexcept nogil:
    cdef int fields = SYNTAX[directive.keyword].fields, at
    if fields >= count:
        return False
    if directive.keyword == K_LUA:
        return ends_with(directive + 1, b".lua")
    for at in range(1 + SYNTAX[directive.keyword].words, fields + 1):
        if not (directive[at].flags & NUMBER or directive[at].keyword == K_NONE):
            return False
    return True


cdef bint keeps_case(const Token* tokens, Py_ssize_t index) noexcept nogil:
    """Tell whether the game reads a statement's next token without lower-casing it."""
    cdef Py_ssize_t type = (NODE_HEADER if tokens[0].keyword == K_NODE else EVENT_HEADER) - 1, distance
    if index == 0 or tokens[0].keyword not in (K_NODE, K_EVENT):
        return index > 0 and tokens[0].keyword == K_LUA
    if index <= type:
        return False
    if K_TRIANGLES <= tokens[type].keyword <= K_TRIANGLE_FAN:
        return is_in_vertex(tokens, index)
    for distance in range(1, min(index - type, <Py_ssize_t>FARTHEST_TEXT) + 1):
        if SYNTAX[tokens[index - distance].keyword].texts_after >> distance & 1:
            # A type counts only in the header, and an option only after it.
            if (index - distance == type) == (SYNTAX[tokens[index - distance].keyword].roles != 0):
                return index - distance == type or tokens[index - 1].keyword != K_STAR
    return False


cdef bint is_in_vertex(const Token* tokens, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t material = NODE_HEADER
    if index > material and tokens[material].keyword == K_MATERIAL:
        while material < min(index, 64) and tokens[material].keyword != K_ENDMATERIAL:
            material += 1
        material += 1
    return index > material and (index - material) % 9 != 0


cdef bint names_scenery_file(const Token* token) noexcept nogil:
    return (
        ends_with(token, b".inc") or ends_with(token, b".scm")
        or ends_with(token, b".ctr") or ends_with(token, b".scn")
    )


cdef bint ends_with(const Token* token, const char* suffix) noexcept nogil:
    """The suffix has four letters."""
    cdef char room[SHORT_SIZE]
    cdef size_t size = 0
    cdef const char* text = spell(token, True, room, &size)
    return size > 4 and memcmp(text + size - 4, suffix, 4) == 0
