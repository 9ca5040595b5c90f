"""Triangles and lines. Strips, fans and loops are unrolled into plain lists.

Each reader leaves the node in its layer, and returns whether it can be used.
"""

from loaderd.formats.maszyna.core.layer cimport Row
from loaderd.formats.maszyna.core.statement cimport FARTHEST, REGION, is_within, number_at, vector_at
from loaderd.formats.maszyna.core.stream cimport set_position
from loaderd.formats.maszyna.core.syntax cimport NODE_HEADER
from loaderd.formats.maszyna.core.tokens cimport (
    K_AMBIENT, K_END, K_ENDMATERIAL, K_LINES, K_LINE_LOOP, K_MATERIAL, K_NONE, K_SPECULAR, K_TRIANGLES,
    K_TRIANGLE_STRIP, NUMBER, SHORT, Token, append_text,
)
from loaderd.formats.maszyna.core.transforms cimport Vector, offset, rotated
from loaderd.scene.buffers cimport append, claim

cdef enum:
    VERTEX_SIZE = 9  # x y z nx ny nz u v, and a separator
    MAX_LINE_WIDTH = 30


cdef struct Vertex:
    Vector written
    Row row


cdef int read_triangles(Statement statement, Layer layer) except -1 nogil:
    cdef Py_ssize_t at = read_material(statement, layer), end = statement.extent.end, number = 0
    if at >= end or (end + 1 - at) % VERTEX_SIZE or commas_join_vertices(statement, at):
        return report_short_shape(statement)
    cdef int type = statement.extent.type
    cdef Vertex first, second, third
    layer.rows.size = 0
    while at < end:
        if number == 0 or (type == K_TRIANGLES and number % 3 == 0):
            read_vertex(statement, at, &first)
            set_position(statement.stream, first.row.position.x, first.row.position.y, first.row.position.z)
        elif number == 1 or (type == K_TRIANGLES and number % 3 == 1):
            read_vertex(statement, at, &second)
        else:
            read_vertex(statement, at, &third)
            if not has_area(first.written, second.written, third.written):
                statement.stream.report("flat-triangle", statement.tokens, statement.tokens)
            else:
                if type == K_TRIANGLE_STRIP and number % 2:
                    add_triangle(layer, &second, &first, &third)
                else:
                    add_triangle(layer, &first, &second, &third)
                if type == K_TRIANGLE_STRIP:
                    first = second
                second = third
        at, number = at + VERTEX_SIZE, number + 1
    if number < 3 or (type == K_TRIANGLES and number % 3):
        statement.stream.report("spare-vertices", statement.tokens, statement.tokens + NODE_HEADER - 1)
    return check_extent(statement, layer)


cdef int read_lines(Statement statement, Layer layer) except -1 nogil:
    cdef Py_ssize_t at = NODE_HEADER + 4, end = statement.extent.end, count = (end - at) // 3, number
    if at >= end or (end - at) % 3 or commas_join_points(statement, at):
        return report_short_shape(statement)
    cdef double[6] style = [
        number_at(statement, 1), number_at(statement, 2),
        number_at(statement, 5), number_at(statement, 6), number_at(statement, 7),
        min(number_at(statement, 8), <double>MAX_LINE_WIDTH),
    ]
    cdef int type = statement.extent.type
    cdef Vector first = Vector(0, 0, 0), previous = first, point
    layer.rows.size = layer.style.size = 0
    append(&layer.style, style, sizeof(style))
    for number in range(count):
        vector_at(statement, at + 3 * number, &point)
        point = offset(statement.transforms, rotated(statement.transforms, point))
        if number == 0:
            first = point
            set_position(statement.stream, point.x, point.y, point.z)
        elif type != K_LINES or number % 2:
            add_segment(layer, previous, point)
        previous = point
    if type == K_LINE_LOOP and count >= 3:
        add_segment(layer, previous, first)
    if count < 2 or (type == K_LINES and count % 2):
        statement.stream.report("spare-vertices", statement.tokens, statement.tokens + NODE_HEADER - 1)
    return check_extent(statement, layer)


cdef Py_ssize_t read_material(Statement statement, Layer layer) except -1 nogil:
    """Write the style: the ranges, each colour that is given after its number, a NUL, the material, the name.

    Return the index of the first vertex, which is past the end if there is none.
    """
    cdef const Token* tokens = statement.tokens
    cdef Py_ssize_t at = NODE_HEADER, end = statement.extent.end
    cdef double[2] ranges = [number_at(statement, 1), number_at(statement, 2)]
    cdef Vector colour
    cdef char number
    layer.style.size = 0
    append(&layer.style, ranges, sizeof(ranges))
    if at < end and tokens[at].keyword == K_MATERIAL:
        at += 1
        while at + 3 < end and tokens[at].keyword != K_ENDMATERIAL:
            if K_AMBIENT <= tokens[at].keyword <= K_SPECULAR:
                number = tokens[at].keyword - K_AMBIENT + 1
                vector_at(statement, at + 1, &colour)
                append(&layer.style, &number, 1)
                append(&layer.style, &colour, sizeof(colour))
                at += 3
            at += 1
        at += 1
    append(&layer.style, b"", 1)
    if at < end:
        append_text(&layer.style, tokens + at, True)
    if tokens[3].keyword == K_NONE:
        append(&layer.style, b"", 1)
    else:
        append_text(&layer.style, tokens + 3, True)
    return at + 1


cdef inline int read_vertex(Statement statement, Py_ssize_t at, Vertex* vertex) except -1 nogil:
    cdef Vector normal
    vector_at(statement, at, &vertex.written)
    vector_at(statement, at + 3, &normal)
    vertex.row.position = offset(statement.transforms, rotated(statement.transforms, vertex.written))
    normal = rotated(statement.transforms, normal)
    vertex.row.rest[0], vertex.row.rest[1], vertex.row.rest[2] = normal.x, normal.y, normal.z
    vertex.row.rest[3] = number_at(statement, at + 6)
    vertex.row.rest[4] = number_at(statement, at + 7)
    return 0


cdef inline bint has_area(Vector a, Vector b, Vector c) noexcept nogil:
    b = Vector(b.x - a.x, b.y - a.y, b.z - a.z)
    c = Vector(c.x - a.x, c.y - a.y, c.z - a.z)
    return b.y * c.z != b.z * c.y or b.z * c.x != b.x * c.z or b.x * c.y != b.y * c.x


cdef inline int add_triangle(Layer layer, const Vertex* a, const Vertex* b, const Vertex* c) except -1 nogil:
    cdef Row* rows = <Row*>claim(&layer.rows, 3 * sizeof(Row))
    rows[0], rows[1], rows[2] = a.row, b.row, c.row
    return 0


cdef inline int add_segment(Layer layer, Vector start, Vector end) except -1 nogil:
    cdef Row* rows = <Row*>claim(&layer.rows, 2 * sizeof(Row))
    rows[0].position, rows[1].position = start, end
    return 0


cdef int check_extent(Statement statement, Layer layer) except -1 nogil:
    """Return whether the node has rows, and none of them is absurdly far away."""
    cdef Row* rows = <Row*>layer.rows.data
    cdef size_t count = layer.rows.size // sizeof(Row), index
    cdef Vector sum = Vector(0, 0, 0)
    for index in range(count):
        if not is_within(rows[index].position, FARTHEST):
            statement.stream.report("far-away", statement.tokens, statement.tokens)
            return False
        sum.x += rows[index].position.x
        sum.z += rows[index].position.z
    if count and not is_within(sum, <double>REGION * count):
        statement.stream.report_for_file("shape-outside-region", statement.tokens)
    return count > 0


cdef inline bint commas_join_vertices(Statement statement, Py_ssize_t first) noexcept nogil:
    """The words may add up to whole vertices by chance, but then an `end` stands in a number's place."""
    cdef Py_ssize_t at = first + VERTEX_SIZE - 1, end = statement.extent.end
    cdef bint has_comma = False, is_out_of_step = False
    while at < end and statement.tokens[at].keyword == K_END:
        at += VERTEX_SIZE
    if at >= end:
        return False
    for at in range(first, end):
        has_comma |= commas_in(statement.tokens + at) > 0
        is_out_of_step |= statement.tokens[at].keyword == K_END and (at + 1 - first) % VERTEX_SIZE != 0
    return has_comma and is_out_of_step


cdef bint commas_join_points(Statement statement, Py_ssize_t first) noexcept nogil:
    """One comma in a word may be meant as a decimal point, but not two."""
    cdef Py_ssize_t at
    for at in range(first, statement.extent.end):
        if commas_in(statement.tokens + at) > 1:
            return True
    return False


cdef size_t commas_in(const Token* token) noexcept nogil:
    cdef size_t at, count = 0
    if not token.flags & (SHORT | NUMBER):
        for at in range(token.size):
            count += token.text[at] == c','
    return count


cdef int report_short_shape(Statement statement) except -1 nogil:
    """Commas between the numbers are the usual cause, so they are named where they are."""
    cdef const Token* token
    cdef Py_ssize_t at
    for at in range(NODE_HEADER + 1, statement.extent.end):
        token = statement.tokens + at
        if commas_in(token):
            statement.stream.report("commas-in-shape", statement.tokens, token)
            return False
    statement.report_missing_field()
    return False
