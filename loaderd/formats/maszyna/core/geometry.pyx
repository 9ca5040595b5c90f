"""The fields of tracks and wires that are worked out from their points."""

from libc.math cimport M_PI, fabs, sin, sqrt

from loaderd.formats.maszyna.core.rules cimport CROSSING, ON_RAILS
from loaderd.formats.maszyna.core.statement cimport FARTHEST
from loaderd.formats.maszyna.core.stream cimport set_position
from loaderd.formats.maszyna.core.transforms cimport offset
from loaderd.scene.buffers cimport append
from loaderd.scene.packing cimport (
    is_text, pack_float, skip_value, start_array, take_count, take_float, take_text,
)
from loaderd.track.curves cimport arc_length

cdef double RAIL_HEIGHT = 0.18
cdef double ROLL_LIFT = 0.75
cdef double STRAIGHT_TOLERANCE = 0.02
cdef double SHORTEST_CHORD = 0.05
cdef Vector ZERO = Vector(0, 0, 0)


cdef struct Path:
    Vector points[4]
    double rolls[2]
    double radius
    double length


cdef int read_path(Statement statement, int flags, Buffer* out, Buffer* look) except -1 nogil:
    """Read `start roll control control end roll radius` as a `TrackPath`, and return whether it can be used.

    Roll lifts each end. The lift at the start is also added to the height in the track's packed `look`.
    """
    cdef Path path
    cdef Vector start, end, first, second  # The control vectors are relative to their ends.
    if not (
        read_end(statement, &start, &path.rolls[0])
        and statement.take_vector(&first)
        and statement.take_vector(&second)
        and read_end(statement, &end, &path.rolls[1])
        and statement.take_number(&path.radius)
    ):
        return False

    cdef Vector third = Vector((end.x - start.x) / 3, (end.y - start.y) / 3, (end.z - start.z) / 3)
    cdef bint straight = (is_zero(first) and is_zero(second)) or (
        not flags & CROSSING and distance(first, third) < STRAIGHT_TOLERANCE
    )
    if straight:
        first, second = third, Vector(-third.x, -third.y, -third.z)
    elif distance(first, ZERO) + distance(second, ZERO) > FARTHEST:
        statement.stream.report("far-away", statement.tokens, statement.tokens)
        return False
    if flags & ON_RAILS:
        start.y += RAIL_HEIGHT
        end.y += RAIL_HEIGHT
    if (path.rolls[0] or path.rolls[1]) and statement.roll_fix:
        start.y += lift_of(path.rolls[0])
        end.y += lift_of(path.rolls[1])
        if path.rolls[0]:
            add_to_height(look, lift_of(path.rolls[0]))

    path.points[0], path.points[1] = start, Vector(start.x + first.x, start.y + first.y, start.z + first.z)
    path.points[3], path.points[2] = end, Vector(end.x + second.x, end.y + second.y, end.z + second.z)
    path.length = distance(start, end)
    if path.length < SHORTEST_CHORD:
        set_position(statement.stream, start.x, start.y, start.z)
        statement.stream.report("zero-length", statement.tokens, statement.tokens)
        statement.stream.has_point, path.length = False, 0.01
    elif not straight or path.rolls[0] != path.rolls[1]:
        path.length = arc_length(<double*>path.points)
    pack_path(out, &path)
    return True


cdef inline double lift_of(double roll) noexcept nogil:
    return ROLL_LIFT * fabs(sin(roll * (M_PI / 180)))


cdef int add_to_height(Buffer* look, double lift) except -1 nogil:
    """The number is packed again in its place. An invisible track's look is nil, and has no keys."""
    cdef Bytes rest = Bytes(look.data, look.data + look.size)
    cdef size_t size = look.size
    for _ in range(take_count(&rest)):
        if is_text(take_text(&rest), b"height", 6):
            look.size = rest.start - look.data
            pack_float(look, take_float(&rest) + lift)
            look.size = size
            break
        skip_value(&rest)
    return 0


cdef inline int read_end(Statement statement, Vector* point, double* roll) except -1 nogil:
    if not statement.take_vector(point):
        return False
    point[0] = offset(statement.transforms, point[0])
    return statement.check_point(point[0]) and statement.take_number(roll)


cdef inline bint is_zero(Vector vector) noexcept nogil:
    return vector.x == 0 and vector.y == 0 and vector.z == 0


cdef inline int pack_path(Buffer* out, const Path* path) except -1 nogil:
    """The keys are those of `TrackPath` and `Bezier` in track/records.py."""
    cdef int index
    append(out, b"\x87\xa5start", 7)
    pack_vector(out, path.points[0])
    append(out, b"\xa3end", 4)
    pack_vector(out, path.points[3])
    append(out, b"\xa6length", 7)
    pack_float(out, path.length)
    append(out, b"\xa6" b"bezier\x83\xa6points\x94", 16)
    for index in range(4):
        pack_vector(out, path.points[index])
    append(out, b"\xa4roll\x92", 6)
    pack_float(out, path.rolls[0])
    pack_float(out, path.rolls[1])
    append(out, b"\xa6radius", 7)
    pack_float(out, path.radius)
    return append(out, b"\xabstart_joins\xc0\xa9" b"end_joins\xc0\xa8sections\xc0", 34)


cdef double sag_of(const Rule* rule, const Value* fields) noexcept nogil:
    """The rule's children name a wire's two ends, its carrier's two ends and its least height."""
    cdef Bytes height = argument(rule, fields, 4)
    cdef double separation = (
        point_of(rule, fields, 2).y - point_of(rule, fields, 0).y
        + point_of(rule, fields, 3).y - point_of(rule, fields, 1).y
    )
    return separation / 2 - take_float(&height)


cdef int32_t spans_of(const Rule* rule, const Value* fields) noexcept nogil:
    """The rule's children name a wire's two ends and the spacing of its hangers."""
    cdef Bytes packed = argument(rule, fields, 2)
    cdef double spacing = take_float(&packed)
    if not spacing > 0:
        return 0
    cdef double length = distance(point_of(rule, fields, 0), point_of(rule, fields, 1))
    return <int32_t>min(length / spacing, 2147483647.0)


cdef inline Bytes argument(const Rule* rule, const Value* fields, int index) noexcept nogil:
    cdef const Buffer* packed = &fields[rule.children[index].field].packed
    return Bytes(packed.data, packed.data + packed.size)


cdef inline Vector point_of(const Rule* rule, const Value* fields, int index) noexcept nogil:
    cdef Bytes packed = argument(rule, fields, index)
    return unpack_vector(&packed)


cdef double distance(Vector one, Vector other) noexcept nogil:
    """Return the nearest double to the true distance, as `math.dist` does. Ids depend on its last bit."""
    cdef double[3] sides = [one.x - other.x, one.y - other.y, one.z - other.z]
    cdef double total = 0, error = 0, square, lost, sum, added, root
    cdef int axis
    for axis in range(3):
        square, lost = exact_square(sides[axis])
        sum = total + square
        added = sum - total
        error += (total - (sum - added)) + (square - added) + lost
        total = sum
    root = sqrt(total)
    square, lost = exact_square(root)
    return root + ((total - square) - lost + error) / (2 * root) if root > 1e-100 else root


cdef inline (double, double) exact_square(double value) noexcept nogil:
    """Return the rounded square and what rounding lost, by Dekker's split into halves of 26 bits."""
    cdef double spread = value * 134217729.0, high = spread - (spread - value), low = value - high
    return value * value, ((high * high - value * value) + 2 * high * low) + low * low


cdef int pack_vector(Buffer* out, Vector vector) except -1 nogil:
    start_array(out, 3)
    pack_float(out, vector.x)
    pack_float(out, vector.y)
    return pack_float(out, vector.z)


cdef Vector unpack_vector(Bytes* data) noexcept nogil:
    cdef Vector vector
    take_count(data)
    vector.x = take_float(data)
    vector.y = take_float(data)
    vector.z = take_float(data)
    return vector
