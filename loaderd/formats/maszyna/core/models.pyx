"""`model xyz yaw file skin {option} endmodel`. Its row is its position, angles and scale."""

from cpython.unicode cimport PyUnicode_AsUTF8
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport strtol
from libc.string cimport memcpy, strlen

from loaderd.formats.maszyna.core.layer cimport Row
from loaderd.formats.maszyna.core.statement cimport FARTHEST, REGION, is_within, number_at, vector_at
from loaderd.formats.maszyna.core.stream cimport set_position
from loaderd.formats.maszyna.core.tokens cimport (
    K_ANGLES, K_LIGHTCOLORS, K_LIGHTS, K_NONE, K_NOTRANSITION, K_SCALE, K_UNKNOWN, SHORT_SIZE, Token,
    append_text, numeric_prefix, spell,
)
from loaderd.formats.maszyna.core.transforms cimport Vector, placed
from loaderd.scene.buffers cimport Buffer, Entry, append, claim, key_count, release
from loaderd.scene.columns cimport Table
from loaderd.scene.packing cimport pack_float, pack_text, start_array

cdef enum:
    FILE = 9
    OPTIONS = 11
    MAX_LIGHTS = 8


cdef struct Options:
    Vector angles
    Vector scale
    double lights[MAX_LIGHTS]
    int32_t colours[MAX_LIGHTS]
    uint8_t light_count
    uint8_t colour_count
    uint8_t transition


cdef int read_model(Statement statement, Layer layer) except -1 nogil:
    """Leave the node in `layer`, and return whether it can be used."""
    cdef const Token* tokens = statement.tokens
    cdef Vector position, rotation = statement.transforms.rotation
    cdef Options options
    if statement.extent.end < OPTIONS:
        statement.report_missing_field()
        return False
    cdef double[2] ranges = [number_at(statement, 1), number_at(statement, 2)]
    vector_at(statement, 5, &position)
    position = placed(statement.transforms, position)
    set_position(statement.stream, position.x, position.y, position.z)
    options.angles = Vector(rotation.x, rotation.y + number_at(statement, 8), rotation.z)
    options.scale = statement.transforms.scale
    options.light_count, options.colour_count, options.transition = 0, 0, True
    if statement.extent.end > OPTIONS and not read_options(statement, &options):
        return False

    cdef bint is_terrain = ranges[1] < 0
    if is_terrain:
        position, options.angles, options.scale = Vector(0, 0, 0), Vector(0, 0, 0), Vector(1, 1, 1)
    if not (is_within(position, REGION) and is_within(options.scale, FARTHEST)):
        if not (is_within(position, FARTHEST) and is_within(options.scale, FARTHEST)):
            statement.stream.report("far-away", tokens, tokens)
            return False
        statement.stream.report_for_file("outside-region", tokens)

    layer.rows.size = layer.style.size = 0
    cdef Row* row = <Row*>claim(&layer.rows, sizeof(Row))
    row.position = position
    row.rest[0], row.rest[1], row.rest[2] = options.angles.x, options.angles.y, options.angles.z
    row.rest[3], row.rest[4], row.rest[5] = options.scale.x, options.scale.y, options.scale.z
    append(&layer.style, ranges, sizeof(ranges))
    cdef uint8_t[3] counts = [options.light_count, options.colour_count, options.transition]
    append(&layer.style, counts, sizeof(counts))
    if options.light_count or options.colour_count:
        append(&layer.style, options.lights, options.light_count * sizeof(double))
        append(&layer.style, options.colours, options.colour_count * sizeof(int32_t))
    append_or_blank(layer, tokens + 3, True, is_terrain)
    append_text(&layer.style, tokens + FILE, True)
    append_or_blank(layer, tokens + FILE + 1, False, False)
    return True


cdef inline int append_or_blank(Layer layer, const Token* token, bint folded, bint blank) except -1 nogil:
    if blank or token.keyword == K_NONE:
        return append(&layer.style, b"", 1)
    return append_text(&layer.style, token, folded)


cdef int read_options(Statement statement, Options* options) except -1 nogil:
    cdef const Token* tokens = statement.tokens
    cdef Py_ssize_t at = OPTIONS, end = statement.extent.end, first
    cdef int keyword, previous = K_UNKNOWN
    cdef Vector value
    while at < end:
        keyword = tokens[at].keyword
        at += 1
        if keyword == K_ANGLES or keyword == K_SCALE:
            if at + 3 > end:
                statement.report_missing_field()
                return False
            vector_at(statement, at, &value)
            if keyword == K_ANGLES:
                options.angles = value
            elif min(value.x, value.y, value.z) > 0:
                options.scale.x *= value.x
                options.scale.y *= value.y
                options.scale.z *= value.z
            else:
                statement.stream.report("bad-scale", tokens + at - 1, tokens + at - 1)
            at += 3
        elif keyword == K_LIGHTS or keyword == K_LIGHTCOLORS:
            first = at
            while at < end and not is_option(tokens[at].keyword):
                at += 1
            if keyword == K_LIGHTS and previous == K_LIGHTCOLORS:
                statement.stream.report("lost-lights", tokens + first - 1, tokens + first - 1)
            elif not read_list(statement, keyword, first, at - first, options):
                return False
        elif keyword == K_NOTRANSITION:
            options.transition = False
        else:
            statement.stream.report("unknown-option", tokens + at - 1, tokens + at - 1)
        previous = keyword
    return True


cdef inline bint is_option(int keyword) noexcept nogil:
    return keyword in (K_LIGHTS, K_LIGHTCOLORS, K_ANGLES, K_SCALE, K_NOTRANSITION)


cdef int read_list(
    Statement statement, int keyword, Py_ssize_t first, Py_ssize_t count, Options* options
) except -1 nogil:
    """Return False on a word that would crash the game."""
    cdef char room[SHORT_SIZE]
    cdef char digits[SHORT_SIZE]
    cdef char* digits_end = NULL
    cdef const char* text
    cdef size_t size = 0
    cdef Py_ssize_t index
    cdef double value = 0
    cdef bint readable
    cdef const Token* values = statement.tokens + first
    if count > MAX_LIGHTS:
        statement.stream.report("too-many-lights", values, values + MAX_LIGHTS)
        count = MAX_LIGHTS
    for index in range(count):
        text = spell(values + index, True, room, &size)
        if keyword == K_LIGHTS:
            readable = numeric_prefix(text, size, &value)
            options.lights[index] = number_at(statement, first + index) if readable else 0
        else:
            size = min(size, <size_t>SHORT_SIZE - 1)
            memcpy(digits, text, size)
            digits[size] = 0
            options.colours[index] = <int32_t>strtol(digits, &digits_end, 16)
            readable = digits_end != digits
        if not readable:
            statement.stream.report("bad-light", statement.tokens, values + index)
            return False
    if keyword == K_LIGHTS:
        options.light_count = count
    else:
        options.colour_count = count
    return True


def model_tables(Layer layer not None, spell_meshes, packed_lights):
    """Return the tables of a layer's meshes, skins, view ranges, names and lights.

    `spell_meshes` gives a list of meshes as they are on disk.
    `packed_lights` gets the start of a style that has lights.
    """
    cdef Table meshes = Table(), skins = Table(), ranges = Table(), names = Table(), lights = Table()
    cdef Buffer packed = Buffer(NULL, 0, 0)
    cdef const char* style
    cdef const char* text
    cdef const uint8_t* counts
    cdef double[2] limits
    cdef bytes given
    cdef list written = []
    cdef size_t index
    try:
        for index in range(key_count(&layer.style_ids)):
            style = <const char*>layer.style_ids.keys.data
            style += (<Entry*>layer.style_ids.entries.data)[index].start
            memcpy(limits, style, sizeof(limits))
            packed.size = 0
            start_array(&packed, 2)
            pack_float(&packed, limits[1])
            pack_float(&packed, limits[0])
            ranges.add(packed.data, packed.size)
            counts = <const uint8_t*>style + sizeof(limits)
            text = <const char*>counts + 3 + counts[0] * sizeof(double) + counts[1] * sizeof(int32_t)
            has_lights = counts[0] or counts[1] or not counts[2]
            given = packed_lights(style[:text - style]) if has_lights else b"\xc0"  # nil
            lights.add(<const char*>given, len(given))
            add_text(names, &packed, text, False)
            text += strlen(text) + 1
            written.append(text.decode())
            text += strlen(text) + 1
            add_text(skins, &packed, text, text[0] != c'*')
        for mesh in spell_meshes(written):
            add_text(meshes, &packed, PyUnicode_AsUTF8(mesh), False)
        return meshes, skins, ranges, names, lights
    finally:
        release(&packed)


cdef int add_text(Table table, Buffer* packed, const char* text, bint is_path) except -1:
    """An empty text is nil, and a path gets forward slashes."""
    cdef size_t size = strlen(text), at
    if size == 0:
        return table.add(b"\xc0", 1)
    packed.size = 0
    pack_text(packed, text, size)
    for at in range(packed.size - size, packed.size if is_path else 0):
        if packed.data[at] == c'\\':
            packed.data[at] = c'/'
    return table.add(packed.data, packed.size)
