"""Turns meshes and materials into Panda3D's objects, and has the one shader that draws them all.

Everything is drawn as instances. A node's `rows` has 16 numbers for each: the top three rows of its matrix,
and then the half of each second in which it shows (1 or -1), or 0 for always.
"""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import panda3d.core as p3d

from loaderd.assets.types import Material, Part, Primitive

T = TypeVar("T")
Steps = Generator[None, None, T]  # a generator that yields wherever it can pause until the next frame

COPY_SIZE = 1 << 18
HAZE = 0.78, 0.85, 0.92
GAMMA = 1 / 2.2  # Colours are linear, and are mixed here with images that are not.

VERTEX_SHADER = """#version 150
uniform mat4 p3d_ModelViewMatrix, p3d_ProjectionMatrix, p3d_ModelMatrix;
uniform samplerBuffer rows;
uniform float osg_FrameTime;
in vec4 p3d_Vertex, p3d_Color;
in vec3 p3d_Normal;
in vec2 p3d_MultiTexCoord0;
out vec3 tint, seen;
out vec2 uv;
out float light;

void main() {
    int row = 4 * gl_InstanceID;
    mat3x4 place = mat3x4(texelFetch(rows, row), texelFetch(rows, row + 1), texelFetch(rows, row + 2));
    bool dark = texelFetch(rows, row + 3).x * (fract(osg_FrameTime) - 0.5) > 0.0;
    seen = (p3d_ModelViewMatrix * vec4(p3d_Vertex * place, 1)).xyz;
    gl_Position = dark ? vec4(0, 0, 2, 1) : p3d_ProjectionMatrix * vec4(seen, 1);
    vec3 normal = normalize(mat3(p3d_ModelMatrix) * (vec4(p3d_Normal, 0) * place) + vec3(0, 1e-4, 0));
    light = 0.62 + 0.1 * normal.y + 0.5 * max(dot(normal, vec3(0.5, 0.7, -0.5)), 0.0);
    tint = sqrt(p3d_Color.rgb);
    uv = p3d_MultiTexCoord0;
}
"""
FRAGMENT_SHADER = """#version 150
uniform sampler2D image, detail;
uniform vec4 colour, haze;  // The haze has its colour, and the distance at which it hides everything.
uniform float cutoff, unlit, detail_scale;
in vec3 tint, seen;
in vec2 uv;
in float light;
out vec4 fragment;

vec4 look_up(sampler2D map, vec2 at) { return texture(map, vec2(at.x, 1.0 - at.y)); }

void main() {
    vec4 surface = look_up(image, uv) * colour;
    if (surface.a < cutoff) discard;
    if (detail_scale > 0.0) surface.rgb *= 2.0 * look_up(detail, uv * detail_scale).rgb;
    vec3 lit = surface.rgb * tint * max(light, unlit);
    fragment = vec4(mix(lit, haze.rgb, min(dot(seen, seen) / (haze.w * haze.w), 1.0)), surface.a);
}
"""

PRIMITIVES = {"triangles": p3d.GeomTriangles, "lines": p3d.GeomLines, "points": p3d.GeomPoints}
WRAPS = {
    "repeat": p3d.SamplerState.WM_repeat,
    "mirror": p3d.SamplerState.WM_mirror,
    "clamp": p3d.SamplerState.WM_clamp,
}


@dataclass
class PartGroup:
    """The parts of a mesh that show and hide together: a level of detail, or one state of a light."""

    near: float
    far: float
    switch: str | None
    shown: bool
    geoms: list[tuple[p3d.Geom, int]] = field(default_factory=list)  # each with its material's index


@dataclass
class GpuMesh:
    groups: list[PartGroup]
    radius: float  # around its origin


def take_step(steps: Steps[None]) -> bool:
    """Return whether there was a step left to take."""
    return next(steps, StopIteration) is None


def make_stage(parent: p3d.NodePath, sight: float) -> p3d.NodePath:
    """Return a node under which the shader is in force."""
    stage = parent.attach_new_node("stage")
    stage.set_shader(p3d.Shader.make(p3d.Shader.SL_GLSL, VERTEX_SHADER, FRAGMENT_SHADER))
    stage.set_shader_input("haze", (*HAZE, sight))
    stage.set_attrib(p3d.ColorAttrib.make_vertex())
    return stage


def make_sky(camera: p3d.NodePath) -> None:
    """Four cards round the camera, which fade from the haze into blue."""
    card = p3d.CardMaker("sky")
    card.set_frame((-9, 0, -9), (9, 0, -9), (0, 5, 0), (0, 5, 0))
    sky = camera.attach_new_node("sky")
    ramp = p3d.Texture("sky")
    ramp.setup_2d_texture(1, 2, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgb)
    ramp.set_ram_image_as(bytes([*(round(255 * each) for each in HAZE), 70, 125, 205]), "RGB")
    ramp.set_wrap_v(p3d.SamplerState.WM_clamp)
    card.set_uv_range((0, 0.25), (1, 1.6))
    for side in range(4):
        sky.attach_new_node(card.generate()).set_h(90 * side)
    sky.set_texture(ramp)
    sky.set_compass()
    sky.set_bin("background", 0)
    sky.set_depth_write(False)


def make_mesh(parts: Iterable[Part]) -> Steps[GpuMesh]:
    groups: dict[object, PartGroup] = {}
    radius = 0.0
    for part in parts:
        key = part.near, part.far, part.switch, part.shown
        for primitive in part.primitives:
            geom = yield from _make_geom(primitive)
            groups.setdefault(key, PartGroup(*key)).geoms.append((geom, primitive.material))
            radius = max(radius, 3**0.5 * max(primitive.positions.max(), -primitive.positions.min()))
    return GpuMesh(list(groups.values()), float(radius))


def _make_geom(primitive: Primitive) -> Steps[p3d.Geom]:
    """Each column gets an array of its own, so it is copied as it came."""
    columns = [
        (p3d.InternalName.get_vertex(), p3d.Geom.C_point, primitive.positions),
        (p3d.InternalName.get_normal(), p3d.Geom.C_normal, primitive.normals),
        (p3d.InternalName.get_texcoord(), p3d.Geom.C_texcoord, primitive.uvs),
        (p3d.InternalName.get_color(), p3d.Geom.C_color, primitive.colours),
    ]
    present = [(name, contents, rows) for name, contents, rows in columns if rows is not None]
    layout = p3d.GeomVertexFormat()
    for name, contents, rows in present:
        layout.add_array(p3d.GeomVertexArrayFormat(name, rows.shape[1], p3d.Geom.NT_float32, contents))
    vertices = p3d.GeomVertexData("", p3d.GeomVertexFormat.register_format(layout), p3d.Geom.UH_static)
    for index, (_, _, rows) in enumerate(present):
        yield from _fill(vertices.modify_array(index), np.ascontiguousarray(rows, np.float32))

    drawn = PRIMITIVES[primitive.mode](p3d.Geom.UH_static)
    if (indices := primitive.indices) is None:
        drawn.set_nonindexed_vertices(0, len(primitive.positions))
    else:
        drawn.set_index_type(p3d.Geom.NT_uint16 if indices.itemsize == 2 else p3d.Geom.NT_uint32)
        yield from _fill(drawn.modify_vertices(), indices)
        unused = p3d.GeomVertexArrayData(drawn.get_vertices().array_format, p3d.Geom.UH_static)
        # Without this, Panda3D would scan the indices for their range.
        drawn.set_minmax(0, len(primitive.positions) - 1, unused, unused)
    geom = p3d.Geom(vertices)
    geom.add_primitive(drawn)
    geom.set_bounds(p3d.OmniBoundingVolume())  # It is the node that is culled, with all its instances.
    return geom


def _fill(array: p3d.GeomVertexArrayData, rows: Any) -> Steps[None]:
    array.unclean_set_num_rows(len(rows))
    target, source = memoryview(array).cast("B"), memoryview(rows).cast("B")
    for start in range(0, len(source), COPY_SIZE):
        target[start : start + COPY_SIZE] = source[start : start + COPY_SIZE]
        yield


def make_state(material: Material, texture_of: Callable[[str | None], p3d.Texture]) -> p3d.RenderState:
    sampler = p3d.SamplerState()
    sampler.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
    node = p3d.NodePath("")
    node.set_shader_input("detail", texture_of(material.detail_image), sampler)
    sampler.wrap_u, sampler.wrap_v = (WRAPS[each] for each in material.wrap)
    node.set_shader_input("image", texture_of(material.image), sampler)
    node.set_shader_inputs(
        colour=(*(max(each, 0) ** GAMMA for each in material.colour[:3]), material.colour[3]),
        cutoff={"opaque": 0.0, "mask": material.cutoff}.get(material.alpha, 0.02),
        unlit=float(material.unlit),
        detail_scale=material.detail_scale if material.detail_image else 0.0,
    )
    node.set_two_sided(material.double_sided)
    if material.alpha == "blend":
        node.set_transparency(p3d.TransparencyAttrib.M_dual)
    elif material.alpha == "add":
        blend = p3d.ColorBlendAttrib
        node.set_attrib(blend.make(blend.M_add, blend.O_incoming_alpha, blend.O_one))
        node.set_bin("transparent", 0)
        node.set_depth_write(False)
    return node.get_state()
