"""Tells where a statement starts after an unterminated one, and which tokens keep their letter case."""

from libc.string cimport memcmp, memset

from loaderd.formats.maszyna.core.tokens cimport (
    CAPITALS, ENDS_BLOCK, FOLDS, K_CLOSE_SET, K_ENDMATERIAL, K_EVENT, K_INCLUDE, K_LUA, K_MATERIAL, K_MODEL,
    K_NODE, K_NONE, K_OPEN_SET, K_SCALE, K_STAR, K_TRIANGLES, K_TRIANGLE_FAN, K_UNKNOWN, MAX_KEYWORDS, NUMBER,
    SHORT_SIZE, SYNTAX, Token, is_event_type, is_node_type, is_visual_type, spell, starts_block,
    starts_statement, terminator_of,
)

cdef enum:
    FARTHEST_TEXT = 8  # tokens after the keyword that says it is one

cdef enum:
    MAX_INERT_SIZE = 128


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
    """Return where the first whole directive stands in an unterminated statement, or else `count`."""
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


cdef Py_ssize_t statement_within(const Token* tokens, Py_ssize_t last, const Token* keyword) noexcept nogil:
    """Return where an include's arguments turn out to be the next statement, or -1."""
    if tokens[last].keyword == K_INCLUDE and not tokens[last].flags & FOLDS:
        return last
    if last and tokens[last - 1].keyword == K_INCLUDE and names_scenery_file(tokens + last):
        # `Include` is a parameter to the game. At the start of a line, nobody means it so.
        if tokens[last - 1].line > (tokens[last - 2].line if last > 1 else keyword.line):
            return last - 1
    return header_ending_at(tokens, last) if tokens[last].keyword else -1


cdef bint are_inert(const Token* parameters, Py_ssize_t count) noexcept nogil:
    """Tell whether parameters cannot change how a file falls into statements, or exceed a limit in it."""
    cdef Py_ssize_t index
    for index in range(count):
        if parameters[index].keyword not in (K_UNKNOWN, K_NONE) or parameters[index].flags & CAPITALS:
            return False
        if parameters[index].size > MAX_INERT_SIZE:
            return False
    return True


cdef Py_ssize_t set_end(const Token* tokens, Py_ssize_t at, Py_ssize_t count) noexcept nogil:
    """Return the index after a word or a whole set, which is past `count` if the set is never closed."""
    cdef Py_ssize_t depth = 0
    while at < count:
        depth += (tokens[at].keyword == K_OPEN_SET) - (tokens[at].keyword == K_CLOSE_SET)
        at += 1
        if depth <= 0:
            return at
    return count + 1


cdef Py_ssize_t entry_count(const Token* tokens, Py_ssize_t opening, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at = opening + 1, entries = 0
    while at < count and tokens[at].keyword != K_CLOSE_SET:
        at = set_end(tokens, at, count)
        entries += 1
    return entries
