import math
from itertools import pairwise

import pytest

from loaderd.track.curves import bezier_length, bezier_point

CURVES = {
    "unequal control vectors": ((10, 0, 20), (10, 0, 45), (22, 0, 80), (40, 0, 120)),
    "s-bend on a slope": ((0, 0, 0), (0, 0, 60), (30, 4, 10), (30, 4, 70)),
    "controls on the ends": ((0, 0, 0), (0, 0, 0), (30, 0, 40), (30, 0, 40)),
    "cusp": ((0, 0, 0), (50, 0, 50), (0, 0, 50), (50, 0, 0)),
}


def polyline(points, steps=4000):
    def at(t):
        weights = (1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3
        return [
            math.fsum(map(math.prod, zip(weights, axis, strict=True))) for axis in zip(*points, strict=True)
        ]

    return [at(step / steps) for step in range(steps + 1)]


@pytest.mark.parametrize("points", CURVES.values(), ids=CURVES)
def test_lengths_and_points_agree_with_a_fine_polyline(points):
    vertices = polyline(points)
    steps = [math.dist(*pair) for pair in pairwise(vertices)]
    assert bezier_length(points) == pytest.approx(sum(steps), abs=1e-4)
    for count in (0, 700, 2000, 3900, 4000):
        point, tangent = bezier_point(points, sum(steps[:count]) / sum(steps))
        assert point == pytest.approx(vertices[count], abs=1e-4)
        assert math.hypot(*tangent) == pytest.approx(1)


def test_the_tangent_at_an_end_without_a_control_vector_follows_the_curve():
    for fraction in (0, 1):
        assert bezier_point(CURVES["controls on the ends"], fraction)[1] == pytest.approx((0.6, 0, 0.8))


def test_a_curve_that_is_a_point_has_no_length():
    assert bezier_length(((1, 2, 3),) * 4) == 0
    assert bezier_point(((1, 2, 3),) * 4, 0.5) == ((1, 2, 3), (0, 0, 1))
