"""The little that the core must know of the grammar to tell where statements start and end."""

from libc.string cimport memcmp

from loaderd.formats.maszyna.core.tokens cimport *


cdef int terminator_of(int keyword) noexcept nogil:
    """Return the terminator of a node type or a block directive, or 0."""
    if starts_block(keyword):
        return keyword - K_ASSIGNMENT + K_ENDASSIGNMENT
    if keyword == K_MODEL:
        return K_ENDMODEL
    if keyword in (K_TRIANGLES, K_TRIANGLE_STRIP, K_TRIANGLE_FAN):
        return K_ENDTRI
    if keyword in (K_LINES, K_LINE_STRIP, K_LINE_LOOP):
        return K_ENDLINE
    if keyword in (K_TRACTIONPOWERSOURCE, K_EVENTLAUNCHER):
        return K_END
    if keyword == K_TRACK:
        return K_ENDTRACK
    if keyword == K_TRACTION:
        return K_ENDTRACTION
    if keyword == K_MEMCELL:
        return K_ENDMEMCELL
    if keyword == K_DYNAMIC:
        return K_ENDDYNAMIC
    return K_ENDSOUND if keyword == K_SOUND else 0


cdef int fixed_fields_of(int keyword) noexcept nogil:
    """Return how many fields a directive with no terminator has."""
    if keyword in (K_ORIGIN, K_ROTATE, K_SCALE):
        return 3
    if keyword == K_TRAINSET:
        return 4
    return keyword == K_LUA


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
    cdef bint closed[K_ENDEDITORTERRAIN + 1]
    cdef bint has_texts = owner in (K_MEMCELL, K_UPDATEVALUES, K_ADDVALUES, K_PUTVALUES, K_MULTIPLE)
    cdef int keyword
    for keyword in range(K_ENDEDITORTERRAIN + 1):
        closed[keyword] = False
    for at in range(count - 1, start - 1, -1):
        keyword = tokens[at].keyword
        if K_ENDASSIGNMENT <= keyword <= K_ENDEDITORTERRAIN:
            closed[keyword] = True
        elif starts_block(keyword):
            if closed[terminator_of(keyword)]:
                found = at
                closed[terminator_of(keyword)] = False
        elif keyword == K_SCALE and owner == K_MODEL:
            pass  # It is the model's own option.
        elif has_texts and keeps_case(tokens, at):
            pass  # It is a text.
        elif K_ENDORIGIN <= keyword <= K_LUA and has_its_fields(tokens + at, count - at):
            found = at
    return found


cdef bint has_its_fields(const Token* directive, Py_ssize_t count) noexcept nogil:
    cdef int fields = fixed_fields_of(directive.keyword), at
    if fields >= count:
        return False
    if directive.keyword == K_LUA:
        return ends_with(directive + 1, b".lua")
    for at in range(3 if directive.keyword == K_TRAINSET else 1, fields + 1):
        if not (directive[at].flags & NUMBER or directive[at].keyword == K_NONE):
            return False
    return True


cdef bint keeps_case(const Token* tokens, Py_ssize_t index) noexcept nogil:
    """Tell whether the game reads a statement's next token without lower-casing it."""
    cdef int type
    if index == 0:
        return False
    if tokens[0].keyword == K_NODE and index >= NODE_HEADER:
        type = tokens[NODE_HEADER - 1].keyword
        if type == K_TRACK:
            return K_SLEEPERMODEL in (tokens[index - 2].keyword, tokens[index - 3].keyword)
        if terminator_of(type) == K_ENDTRI:
            return is_in_vertex(tokens, index)
        return (type == K_MEMCELL and index == 8) or (type == K_MODEL and index == 10)
    if tokens[0].keyword == K_EVENT and index >= 5:
        type = tokens[EVENT_HEADER - 1].keyword
        return (
            (type in (K_UPDATEVALUES, K_ADDVALUES) and index == 5)
            or (type == K_PUTVALUES and index == 8)
            or tokens[index - 1].keyword == K_MEMCOMPARE
            or (tokens[index - 3].keyword == K_MEMCOMPAREEX and tokens[index - 1].keyword != K_STAR)
        )
    return tokens[0].keyword == K_LUA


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
