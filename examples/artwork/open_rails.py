"""The Open Rails example: a branch line on two tiles, with a halt, a siding, a lake and a train."""

from functools import partial
from math import pi, radians

import numpy as np
from PIL import Image

from benchmarks.worlds.msts.files import ace_file, as_text, block, terrain_files, text_file, world_name
from benchmarks.worlds.msts.objects import Part, box, forest, roof, shape_file, static, transfer, world_file
from benchmarks.worlds.msts.railway import Pose, Railway, service_files, vehicle_file
from examples.artwork import paint, skins

ROUTE = "Lakeside"
TEXT = "utf-8"  # The game's editors write UTF-16. It reads this too, and so does `git diff`.
TILES = (-5600, 14900), (-5600, 14901)
LEVEL, WATER_LEVEL = 100.0, 97.0
START = Pose(2048.0 * TILES[0][0], LEVEL, 2048.0 * TILES[0][1] - 200)
LAKE = START.moved(620, -330)
SAMPLES = 256
WATER_PATCH = 0xC0

PROFILE = """\
TrProfile (
	Name ( "Branch line" )
	LODMethod ( ComponentAdditive )
	ChordSpan ( 1 )
	PitchControl ( ChordLength )
	PitchControlScalar ( 10 )
	LOD ( CutoffRadius ( 800 )
		LODItem ( TexName ( rail.ace ) ShaderName ( TexDiff ) LightModelName ( OptSpecular25 )
{rails}
		)
	)
	LOD ( CutoffRadius ( 2000 )
		LODItem ( TexName ( ballast.ace ) ShaderName ( TexDiff ) LightModelName ( OptSpecular0 )
			Polyline ( DeltaTexCoord ( 0 0.25 )
				Vertex ( Position ( -2.8 -0.2 ) Normal ( -0.3 0.95 0 ) TexCoord ( 0.127 0 ) )
				Vertex ( Position ( -1.6 0.2 ) Normal ( 0 1 0 ) TexCoord ( 0.287 0 ) )
				Vertex ( Position ( 1.6 0.2 ) Normal ( 0 1 0 ) TexCoord ( 0.713 0 ) )
				Vertex ( Position ( 2.8 -0.2 ) Normal ( 0.3 0.95 0 ) TexCoord ( 0.873 0 ) )
			)
		)
	)
)"""
RAIL = """\
			Polyline ( DeltaTexCoord ( 0 0.5 )
				Vertex ( Position ( {left} 0.2 ) Normal ( -1 0 0 ) TexCoord ( 0.05 0 ) )
				Vertex ( Position ( {left} 0.325 ) Normal ( -0.4 0.9 0 ) TexCoord ( 0.42 0 ) )
				Vertex ( Position ( {right} 0.325 ) Normal ( 0.4 0.9 0 ) TexCoord ( 0.58 0 ) )
				Vertex ( Position ( {right} 0.2 ) Normal ( 1 0 0 ) TexCoord ( 0.95 0 ) )
			)"""


def lay_track(railway):
    """Return the points of the service's path."""
    bend, turnout = radians(12), radians(8)
    switch = railway.track(2, START, [(260, 0)], [(1, 1), (3, 1)], platform=(ROUTE, 40, 130))
    line = [
        (240, 0),
        (bend, 700),
        (180, 0),
        (-bend, 700),
        (-bend, 700),
        (300, 0),
        (bend, 700),
        (400, 0),
        (400, 0),
    ]
    end = railway.track(4, switch, line, [(3, 0), (5, 1)])
    siding = railway.track(6, switch, [(turnout, 250), (-turnout, 250), (110, 0)], [(3, 0), (7, 1)])
    railway.point(1, START, [(2, 1)])
    railway.point(3, switch, [(2, 0), (4, 1), (6, 1)])
    railway.point(5, end, [(4, 0)])
    railway.point(7, siding, [(6, 0)])
    for stop in (START.moved(0, turn=pi), end, siding):
        railway.place(stop, partial(static, "buffer_stop.s"))
    return [(START.moved(50), False), (switch, True), (end.moved(-30), False)]


def height_at(east, north):
    """Both are measured from the start of the line, which lies in a level valley."""
    hills = 26 + 14 * np.sin(east / 170) * np.cos(north / 260) + 6 * np.sin(north / 90 + east / 130)
    from_lake = np.hypot(east - (LAKE.x - START.x), (north - (LAKE.z - START.z)) / 1.6)
    valley = _ramp(np.abs(east - 30), 130, 650) * _ramp(from_lake, 210, 480)
    return LEVEL - 0.1 + hills * valley - 8 * (1 - _ramp(from_lake, 110, 220))


def _ramp(values, low, high):
    return (1 - np.cos(pi * np.clip((values - low) / (high - low), 0, 1))) / 2


def terrain(x, z):
    steps = np.arange(SAMPLES) * 2048 / SAMPLES - 1024
    heights = height_at(2048 * x + steps - START.x, 2048 * z - steps[:, None] - START.z)
    is_wet = heights.reshape(16, 16, 16, 16).min(axis=(1, 3)) < WATER_LEVEL + 1
    return terrain_files(x, z, heights, flags=(is_wet * WATER_PATCH).tolist(), water=[WATER_LEVEL] * 4)


def place_scenery(railway):
    def on_ground(ahead, right, turn=0.0):
        return START.moved(ahead, right, float(height_at(right, ahead)) - LEVEL, turn)

    railway.place(START.moved(85, -3.8), partial(static, "platform.s"))
    railway.place(START.moved(85, -10), partial(static, "station.s"))
    railway.place(START.moved(235, 3), partial(static, "signal.s"))
    railway.place(on_ground(85, -26), partial(transfer, "gravel.ace", size=(30, 50)))
    houses = [(30, -48, 0.1), (70, -62, 1.6), (120, -52, 0), (160, -40, 1.5), (60, 36, 0.2), (110, 42, 1.7)]
    for ahead, right, turn in [*houses, (390, 16, 0), (1480, -30, 0.4), (1530, 48, 1.2), (2150, -22, 0)]:
        railway.place(on_ground(ahead, right, turn), partial(static, "house.s"))
    woods = [(310, -70, "birch"), (330, 110, "pine"), (760, 170, "pine"), (980, -90, "birch")]
    woods += [(-160, 20, "pine"), (1350, 150, "birch"), (1750, -90, "pine"), (1950, 95, "pine")]
    for ahead, right, kind in woods:
        wood = partial(forest, f"{kind}.ace", area=(110, 240), population=260)
        railway.place(on_ground(ahead, right), wood)


def building(width, height, depth, walls):
    body = Part(box((-width, -1, -depth), (width, height, depth)), walls)
    top = roof((-width - 0.4, height, -depth - 0.3), (width + 0.4, height + 0.7 * width, depth + 0.3))
    windows = [
        face
        for z in np.arange(2 - depth, depth - 1, 3)
        for face in box((-width - 0.03, 1.4, z - 0.55), (width + 0.03, 2.9, z + 0.55))[1:4:2]
    ]
    covered = [body, Part(top[:2], "roof_tiles.ace"), Part(top[2:], walls)]
    return {300: [*covered, Part(windows, "window.ace")], 2000: covered}


def vehicle(length, top, skin):
    south, east, north, west, _ = box((-1.45, 1, -length / 2 + 0.5), (1.45, top, length / 2 - 0.5))
    cover = roof((-1.45, top, -length / 2 + 0.5), (1.45, top + 0.35, length / 2 - 0.5))
    frame = box((-1.2, 0.75, -length / 2), (1.2, 1, length / 2))
    for middle in (-0.325 * length, 0.325 * length):
        frame += box((-0.95, 0.05, middle - 1.6), (0.95, 0.75, middle + 1.6))
    sides = Part([east, west], f"{skin}_side.ace"), Part([south, north], f"{skin}_end.ace")
    return {2000: [*sides, Part(cover + frame, "metal.ace")]}


def shapes():
    posts = [face for x in (-0.9, 0.7) for face in box((x, 0, 0), (x + 0.2, 1.4, 1.2))]
    beam = Part(box((-1.3, 1.1, -0.25), (1.3, 1.5, 0)), "brick.ace")
    slabs = [face for z in range(-45, 45, 5) for face in box((-2.1, -0.3, z), (2.1, 0.85, z + 5))]
    mast = box((-0.07, 0, -0.07), (0.07, 5, 0.07)) + box((-0.3, 4.2, -0.2), (0.3, 5.4, -0.07))
    lamp = Part(box((-0.12, 4.9, -0.22), (0.12, 5.14, -0.2)), "lamp.ace", shader="Tex")
    return {
        "house.s": shape_file(building(4, 4.5, 6.5, "plaster.ace")),
        "station.s": shape_file(building(4, 5, 11, "brick.ace"), "binary"),
        "platform.s": shape_file({1000: [Part(slabs, "paving.ace")]}),
        "signal.s": shape_file({800: [Part(mast, "metal.ace"), lamp]}),
        "buffer_stop.s": shape_file({500: [Part(posts, "metal.ace"), beam]}, "text"),
    }


def ace(image, side=128, dxt=True):
    pixels = np.asarray(image.resize((side, side), Image.LANCZOS))
    return ace_file(pixels, mips=True, mask=True, dxt=dxt)


def images():
    painted = {name.rpartition("/")[2].partition(".")[0]: image for name, image in paint.textures().items()}
    metal = ace(paint.mottled((72, 72, 76), (56, 56, 60), 0.04), 32)
    plain = "brick", "gravel", "paving", "plaster", "rail", "roof_tiles"
    files = {f"TEXTURES/{name}.ace": ace(painted[name]) for name in plain}
    files |= {f"TEXTURES/{name}.ace": ace(painted[name], 128, dxt=False) for name in ("birch", "pine")}
    files |= {
        "TEXTURES/ballast.ace": ace(painted["ballast"], 256),
        "TEXTURES/window.ace": ace(painted["fittings"].crop((0, 0, 128, 128)), 64),
        "TEXTURES/lamp.ace": ace(Image.new("RGB", (4, 4), (60, 255, 120)), 4),
        "TEXTURES/metal.ace": metal,
        "TERRTEX/grass.ace": ace(painted["grass"], 256),
        "TERRTEX/microtex.ace": ace(paint.mottled((132, 132, 132), (124, 124, 124), 0.08)),
    }
    stock = {"metal.ace": metal}
    for name, skin in (("green", skins.green()), ("brown", skins.brown())):
        stock[f"{name}_side.ace"] = ace(skin.crop((0, 0, 1024, 128)), 256)
        stock[f"{name}_end.ace"] = ace(skin.crop((0, 128, 256, 256)), 64)
    return files, stock


def activity():
    header = block(
        "Tr_Activity_Header",
        block("RouteID", ROUTE),
        block("Name", "Morning goods"),
        block("Description", "Take three vans past the lake, to the end of the line."),
        block("StartTime", 7, 0, 0),
        block("PathID", "goods"),
    )
    player = block("Player_Service_Definition", "goods", block("Player_Traffic_Definition", 7 * 3600))
    return text_file("a0", as_text(block("Tr_Activity", header, block("Tr_Activity_File", player))), TEXT)


def installation():
    """Return every file, by its path."""
    railway = Railway({})
    path = lay_track(railway)
    place_scenery(railway)
    route, stock = images()
    route |= {f"SHAPES/{name}": data for name, data in shapes().items()}
    for tile, form in zip(TILES, ("text", "compressed"), strict=True):
        route |= {world_name(*tile): world_file(railway.worlds[tile], form), **terrain(*tile)}
    rails = "\n".join(RAIL.format(left=left, right=round(left + 0.07, 4)) for left in (-0.7875, 0.7175))
    route["TrackProfiles/TrProfile.stf"] = text_file("p0", PROFILE.format(rails=rails), TEXT)
    route["ACTIVITIES/morning.act"] = activity()
    stock |= {
        "diesel.eng": vehicle_file("diesel", "Engine", (2.9, 4.2, 16), 72, TEXT),
        "diesel.s": shape_file(vehicle(16, 3.8, "green")),
        "van.wag": vehicle_file("van", "Freight", (2.9, 3.9, 14), 24, TEXT),
        "van.s": shape_file(vehicle(14, 3.5, "brown")),
    }
    return {
        **railway.files(ROUTE, START, TEXT),
        **service_files(ROUTE, "goods", path, ["diesel.eng", *["van.wag"] * 3], TEXT),
        **{f"ROUTES/{ROUTE}/{name}": data for name, data in route.items()},
        **{f"TRAINS/TRAINSET/{ROUTE}/{name}": data for name, data in stock.items()},
    }
