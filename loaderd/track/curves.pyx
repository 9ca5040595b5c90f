"""Arc lengths on cubic Bezier curves, by Gauss-Legendre quadrature."""

from libc.math cimport fabs, sqrt

cdef enum:
    NODES = 3  # on each side of an interval's middle
    MAX_HALVINGS = 12
    MAX_NEWTON_STEPS = 50

cdef double TOLERANCE = 1e-7  # metres
cdef double[NODES] ABSCISSAS = [0.2386191860831969, 0.6612093864662645, 0.9324695142031521]
cdef double[NODES] WEIGHTS = [0.4679139345726910, 0.3607615730481386, 0.1713244923791704]


cdef struct Cubic:
    # The curve is start + t * (linear + t * (square + t * cube)).
    double start[3]
    double linear[3]
    double square[3]
    double cube[3]


cdef int read_points(points, Cubic* curve) except -1:
    cdef double p[4][3]
    first, second, third, fourth = points
    p[0][0], p[0][1], p[0][2] = first
    p[1][0], p[1][1], p[1][2] = second
    p[2][0], p[2][1], p[2][2] = third
    p[3][0], p[3][1], p[3][2] = fourth
    set_points(&p[0][0], curve)
    return 0


cdef void set_points(const double* points, Cubic* curve) noexcept nogil:
    cdef int axis
    cdef const double* p
    for axis in range(3):
        p = points + axis
        curve.start[axis] = p[0]
        curve.linear[axis] = 3 * (p[3] - p[0])
        curve.square[axis] = 3 * (p[6] - p[3]) - curve.linear[axis]
        curve.cube[axis] = p[9] - p[0] - 3 * (p[6] - p[3])


cdef inline double coordinate(const Cubic* curve, int axis, double t) noexcept nogil:
    return curve.start[axis] + t * (curve.linear[axis] + t * (curve.square[axis] + t * curve.cube[axis]))


cdef inline double velocity(const Cubic* curve, int axis, double t) noexcept nogil:
    return curve.linear[axis] + t * (2 * curve.square[axis] + 3 * t * curve.cube[axis])


cdef inline double speed(const Cubic* curve, double t) noexcept nogil:
    cdef double x = velocity(curve, 0, t), y = velocity(curve, 1, t), z = velocity(curve, 2, t)
    return sqrt(x * x + y * y + z * z)


cdef double quadrature(const Cubic* curve, double low, double high) noexcept nogil:
    cdef double middle = (low + high) / 2, half = (high - low) / 2, total = 0, step
    cdef int node
    for node in range(NODES):
        step = half * ABSCISSAS[node]
        total += WEIGHTS[node] * (speed(curve, middle - step) + speed(curve, middle + step))
    return total * half


cdef double refined(
    const Cubic* curve, double low, double high, double estimate, int halvings
) noexcept nogil:
    cdef double middle = (low + high) / 2
    cdef double left = quadrature(curve, low, middle), right = quadrature(curve, middle, high)
    if halvings and fabs(left + right - estimate) > TOLERANCE:
        left = refined(curve, low, middle, left, halvings - 1)
        right = refined(curve, middle, high, right, halvings - 1)
    return left + right


cdef inline double length_to(const Cubic* curve, double t) noexcept nogil:
    return refined(curve, 0, t, quadrature(curve, 0, t), MAX_HALVINGS)


cdef double parameter_at(const Cubic* curve, double fraction) noexcept nogil:
    """Newton's method, which falls back on bisection where a step would leave the bracket."""
    if not 0 < fraction < 1:
        return 1 if fraction >= 1 else 0
    cdef double wanted = fraction * length_to(curve, 1), low = 0, high = 1, t = fraction, excess
    for _ in range(MAX_NEWTON_STEPS):
        excess = length_to(curve, t) - wanted
        if not fabs(excess) > TOLERANCE:
            break
        if excess > 0:
            high = t
        else:
            low = t
        t -= excess / speed(curve, t)
        if not low < t < high:
            t = (low + high) / 2
    return t


cdef double arc_length(const double* points) noexcept nogil:
    """The same as `bezier_length`, for the twelve coordinates of the control points."""
    cdef Cubic curve
    set_points(points, &curve)
    return length_to(&curve, 1)


def bezier_length(points):
    """Return the arc length of the curve with these four control points."""
    cdef Cubic curve
    read_points(points, &curve)
    return length_to(&curve, 1)


def bezier_point(points, double fraction):
    """Return the point at a fraction of the curve's length, and the unit tangent there."""
    cdef Cubic curve
    read_points(points, &curve)
    cdef double t = parameter_at(&curve, fraction)
    point = coordinate(&curve, 0, t), coordinate(&curve, 1, t), coordinate(&curve, 2, t)
    if speed(&curve, t) < 1e-9:  # A control point lies on its end, so look just beside it.
        t += 1e-5 if t < 0.5 else -1e-5
    cdef double size = speed(&curve, t)
    if not size > 0:
        return point, (0.0, 0.0, 1.0)
    return point, tuple([velocity(&curve, axis, t) / size for axis in range(3)])


def bezier_parameter(points, double fraction):
    """Return the curve's parameter, from 0 to 1, at a fraction of its length."""
    cdef Cubic curve
    read_points(points, &curve)
    return parameter_at(&curve, fraction)
