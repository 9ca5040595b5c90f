"""Finds where a statement ends, before anything reads its fields. So both passes agree on that.

A statement ends at its first terminator. If another node or event starts before that, it is
unfinished: it is cut off at the first thing in it that can only be the next statement, and
reading goes on from there. That is why one mistake costs one statement.
"""

from loaderd.formats.maszyna.core.syntax cimport EVENT_HEADER, NODE_HEADER, first_directive, header_ending_at
from loaderd.formats.maszyna.core.tokens cimport (
    K_DESCRIPTION, K_ENDEVENT, K_EVENT, K_NODE, K_TEST, K_UNKNOWN, SYNTAX, Token, is_event_type, is_node_type,
    is_terminator, starts_block, starts_statement, terminator_of, token_count, tokens_in,
)

cdef Py_ssize_t NO_LIMIT = 1 << 40

cdef enum:
    ANY_TERMINATOR = -1
    NO_TERMINATOR = -2


cdef int frame_statement(TokenStream stream, Framer* framer, Extent* extent) except -1 nogil:
    """Read the rest of the statement that `TokenStream.begin` found."""
    cdef int keyword = tokens_in(&stream.statement).keyword
    extent[0] = Extent(keyword, 1, 1, True)
    if keyword == K_NODE or keyword == K_EVENT:
        return frame_with_header(stream, keyword, extent)
    if keyword == K_DESCRIPTION or keyword == K_TEST:
        return frame_skipped_block(stream, framer.never_closed + (keyword == K_TEST), extent)
    if starts_block(keyword):
        return frame_body(stream, terminator_of(keyword), extent)
    if starts_statement(keyword):
        return frame_fixed_fields(stream, extent)
    extent.type = K_UNKNOWN
    return 0


cdef inline int frame_with_header(TokenStream stream, int keyword, Extent* extent) except -1 nogil:
    cdef int size = NODE_HEADER if keyword == K_NODE else EVENT_HEADER, type
    cdef Py_ssize_t count = 1, header
    extent.type, extent.body = K_UNKNOWN, size
    while count < size:
        if not stream.pull(K_UNKNOWN, size):
            return cut_short(stream, token_count(&stream.statement), extent)
        count = token_count(&stream.statement)
    type = tokens_in(&stream.statement)[size - 1].keyword
    if keyword == K_EVENT:
        extent.type = type if is_event_type(type) else K_UNKNOWN
        return frame_body(stream, K_ENDEVENT, extent)
    if is_node_type(type):
        extent.type = type
        return frame_body(stream, terminator_of(type), extent)
    for count in range(EVENT_HEADER, size):
        header = header_ending_at(tokens_in(&stream.statement), count)
        if header > 0:
            return cut_short(stream, header, extent)
    return frame_body(stream, ANY_TERMINATOR, extent)


cdef int frame_body(TokenStream stream, int terminator, Extent* extent) except -1 nogil:
    cdef Py_ssize_t last, header
    cdef int keyword
    while stream.pull(terminator, NO_LIMIT):
        last = token_count(&stream.statement) - 1
        keyword = tokens_in(&stream.statement)[last].keyword
        if keyword == terminator or (terminator == ANY_TERMINATOR and is_terminator(keyword)):
            extent.end = last
            return 0
        header = header_ending_at(tokens_in(&stream.statement), last)
        if header > 0:
            return cut_short(stream, header, extent)
    return cut_short(stream, token_count(&stream.statement), extent)


cdef int cut_short(TokenStream stream, Py_ssize_t count, Extent* extent) except -1 nogil:
    cdef Py_ssize_t start = extent.body if extent.type else 1
    stream.cut_at(first_directive(tokens_in(&stream.statement), start, count, extent.type))
    extent.end, extent.closed = token_count(&stream.statement), False
    if extent.end < extent.body:
        extent.type, extent.body = K_UNKNOWN, extent.end
    return 0


cdef inline int frame_fixed_fields(TokenStream stream, Extent* extent) except -1 nogil:
    cdef Py_ssize_t size = 1 + SYNTAX[extent.type].fields, at
    cdef const Token* tokens
    while token_count(&stream.statement) < size and stream.pull(K_UNKNOWN, size):
        pass
    extent.end = token_count(&stream.statement)
    tokens = tokens_in(&stream.statement)
    for at in range(1 + SYNTAX[extent.type].words, extent.end):
        if starts_statement(tokens[at].keyword):
            stream.cut_at(at)
            extent.end = token_count(&stream.statement)
            break
    extent.closed = extent.end == size
    return 0


cdef int frame_skipped_block(TokenStream stream, bint* never_closed, Extent* extent) except -1 nogil:
    """`description` and `test` may hold whole nodes, so only the end of input shows a missing terminator."""
    cdef int terminator = terminator_of(extent.type)
    if not never_closed[0]:
        while stream.pull(terminator, 1024):
            if tokens_in(&stream.statement)[token_count(&stream.statement) - 1].keyword == terminator:
                return 0
            stream.statement.size = sizeof(Token)
        never_closed[0] = True
        stream.cut_at(1)
    return frame_body(stream, NO_TERMINATOR, extent)
