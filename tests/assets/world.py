"""A small MaSzyna installation, and a client's side of an `assets` request."""

import json
from dataclasses import dataclass, field
from io import BytesIO

import msgpack
import numpy as np
import trimesh
from PIL import Image

from tests.support import write


def t3d(material="wall", height=1):
    """One triangle, which is `height` metres high."""
    return f"""Parent: none Type: Mesh Name: body Anim: false
Ambient: 255 255 255 Diffuse: 255 255 255 Specular: 0 0 0 SelfIllum: false
Wire: false WireSize: 1 Opacity: 0 Map: {material} MaxDistance: 500 MinDistance: 0
Transform: 1 0 0 0  0 1 0 0  0 0 1 0  0 0 0 1
NumVerts: 3
0  0 0 0 0 0  -1 0 0 1 0  0 0 {height} 0 1
"""


def picture(colour, format="PNG", side=4, **options):
    Image.new("RGBA" if len(colour) == 4 else "RGB", (side, side), colour).save(
        file := BytesIO(), format, **options
    )
    return file.getvalue()


def placed(mesh, x=0, z=0, skin="none", yaw=0, more=""):
    return f"node -1 0 none model {x} 0 {z} {yaw} {mesh}.t3d {skin} {more} endmodel\n"


def installation(folder, scenery, files=()):
    usual = {"models/hut.t3d": t3d(), "textures/wall.png": picture((200, 0, 0))}
    return write(folder, {"scenery/a.scn": scenery, **usual, **dict(files)})


@dataclass
class Round:
    heads: dict = field(default_factory=dict)  # by kind, name and skin, in the order of arrival
    data: dict = field(default_factory=dict)
    dropped: list = field(default_factory=list)
    frames: int = 0
    generation: int | None = None

    def names(self, kind):
        return [name for each, name, _ in self.heads if each == kind]

    def diagnostics(self):
        return [each for head in self.heads.values() for each in head["diagnostics"]]

    def mesh(self, name):
        return trimesh.load_scene(BytesIO(self.data["mesh", name, None]), "glb").to_mesh()

    def skin(self, mesh, skin=None):
        return json.loads(self.data["skin", mesh, skin])

    def pixels(self, name):
        return np.asarray(Image.open(BytesIO(self.data["image", name, None])))


def next_round(wire, id, scene=None):
    """Read up to `delivered`. The frames of the load go to `scene`."""
    got = Round()
    while got.generation is None:
        head, body = wire.receive()
        if head["id"] != id:
            if scene:
                scene.take(head, body)
        elif head["type"] == "asset":
            key = head["kind"], head["name"], head["skin"]
            assert head["offset"] == len(got.data.get(key, b"")), "each comes once, and in order"
            got.heads[key], got.data[key] = head, got.data.get(key, b"") + body
            got.frames += 1
        elif head["type"] == "dropped":
            got.dropped += map(tuple, msgpack.unpackb(body))
        elif head["type"] == "delivered":
            got.generation = head["generation"]
        else:
            assert head["type"] == "progress"
    return got


def all_assets(wire, path, load=(), **fields):
    id = wire.send("load", path=str(path), **dict(load))
    return next_round(wire, wire.send("assets", load=id, **fields))
