"""Trees, and what stands beside the track."""

import numpy as np

from examples.artwork.shapes import UP, Part

STEEL, BLACK, WHITE, RED = (132, 140, 144), (28, 28, 30), (236, 236, 230), (200, 40, 34)
CONCRETE = (170, 168, 160)


def tree(name, width, height):
    """Crossed pictures, with fewer of them far away. They are lit like the ground, from every side."""
    parts = []
    for level, planes, seen in (("near", 3, (0, 400)), ("far", 2, (400, 3000))):
        parts.append(part := Part(level, name, seen=seen))
        for angle in np.arange(2 * planes) * np.pi / planes:
            part.panel(-0.4 * UP, (np.sin(angle), 0, np.cos(angle)), width, height, normal=UP)
    return parts


def signal():
    post, head = Part("post", colour=WHITE), Part("head", colour=BLACK)
    bands = Part("bands", colour=RED).tube((0, 3.4, -0.2), (0, 4.4, -0.2), 0.08)
    post.box((0, 0.15, -0.2), (0.45, 0.5, 0.45)).tube((0, 0, -0.2), (0, 5.6, -0.2), 0.07)
    bands.tube((0, 1.4, -0.2), (0, 2.4, -0.2), 0.08)
    head.box((0, 5.3, 0), (0.7, 1.5, 0.04)).box((0, 5.3, -0.1), (0.34, 1.2, 0.2))
    parts = [post, bands, head]
    for index, colour in enumerate([(40, 255, 130), (255, 40, 30), (255, 176, 30)]):
        at = (0, 5.72 - 0.42 * index, 0.02)
        head.box((0, at[1] + 0.17, 0.14), (0.32, 0.02, 0.26))
        lit = Part(f"Light_On{index:02}", colour=colour, at=at, glows=True)
        dark = Part(f"Light_Off{index:02}", colour=tuple(20 + each // 8 for each in colour), at=at)
        parts += [lens.tube((0, 0, 0), (0, 0, 0.03), 0.14, 10) for lens in (lit, dark)]
    return parts


def mast():
    """It stands 3 m from the wire, which hangs toward -z."""
    steel = Part("mast", colour=STEEL).tube((0, 0, 0), (0, 8, 0), 0.16, 8, taper=0.6)
    arm = Part("arm", colour=STEEL, seen=(0, 500)).tube((0, 5.6, 0), (0, 7.5, -3), 0.035, 4)
    arm.tube((0, 6.25, -1), (0, 6.2, -3.5), 0.02, 4).tube((0, 6.2, -3.5), (0, 5.92, -3), 0.015, 4)
    insulator = Part("insulator", colour=(110, 60, 40), seen=(0, 200))
    insulator.tube((0, 5.76, -0.25), (0, 5.98, -0.6), 0.075).tube((0, 7.5, -0.2), (0, 7.5, -0.6), 0.07)
    return [steel, arm, insulator, Part("foot", colour=CONCRETE).box((0, 0.05, 0), (0.6, 0.7, 0.6))]


def lamp():
    post = Part("post", colour=(52, 72, 66)).tube((0, 0, 0), (0, 4.6, 0), 0.07, taper=0.6)
    post.tube((0, 4.6, -0.8), (0, 4.6, 0.8), 0.03, 4)
    lit, dark = Part("Light_On00", colour=(255, 240, 196), glows=True), Part("Light_Off00", colour=WHITE)
    for z in (-0.8, 0.8):
        post.tube((0, 4.48, z), (0, 4.66, z), 0.26, 8, taper=0.2)
        for bulb in (lit, dark):
            bulb.tube((0, 4.48, z), (0, 4.32, z), 0.16, taper=0.5)
    return [post, lit, dark]


def buffer_stop():
    """Trains come from -z."""
    frame, beam = Part("frame", colour=(84, 62, 50)), Part("beam", colour=WHITE)
    stripes = Part("stripes", colour=RED)
    for x in (-0.75, 0.75):
        frame.box((x, 0.65, 0), (0.12, 1.5, 0.14)).tube((x, 1.3, 0), (x, -0.2, 2), 0.08, 4)
        stripes.box((x * 1.15, 1.23, -0.16), (0.5, 0.38, 0.22))
    return [frame, beam.box((0, 1.23, -0.16), (2.7, 0.36, 0.2)), stripes]


def point_motor():
    case = Part("case", colour=(60, 62, 66)).box((0, 0.22, 0), (1.0, 0.44, 0.5))
    return [case, Part("lid", colour=(226, 186, 50)).box((0, 0.46, 0), (1.06, 0.06, 0.56))]


def crossing():
    """A deck that takes a road along z over the rails, and a cross for each side."""
    deck = Part("deck", "concrete")
    outline = [(-3.2, 0.1, 6), (-3.2, 0.33, 1.6), (-3.2, 0.33, -1.6), (-3.2, 0.1, -6)]
    deck.prism(outline[::-1], (6.4, 0, 0))
    posts, crosses = Part("posts", colour=WHITE), Part("crosses", colour=RED)
    for x, z in ((4.2, 6), (-4.2, -6)):
        posts.tube((x, 0, z), (x, 3, z), 0.05)
        for slope in (-0.35, 0.35):
            crosses.tube((x - 0.65, 2.6 - slope, z * 1.015), (x + 0.65, 2.6 + slope, z * 1.015), 0.07, 4)
    return [deck, posts, crosses]


def models():
    return {
        "models/trees/birch.t3d": tree("birch", 8, 16),
        "models/trees/oak.t3d": tree("oak", 13, 16),
        "models/trees/pine.t3d": tree("pine", 9, 20),
        "models/railway/signal.t3d": signal(),
        "models/railway/mast.t3d": mast(),
        "models/railway/buffer_stop.t3d": buffer_stop(),
        "models/railway/point_motor.t3d": point_motor(),
        "models/railway/crossing.t3d": crossing(),
        "models/station/lamp.t3d": lamp(),
    }
