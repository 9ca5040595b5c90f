from io import BytesIO
from math import inf, nan

import numpy as np
import pytest
import trimesh

from loaderd.assets import limits, standins
from loaderd.assets.geometry import indices_of, merged, selected, transformed
from loaderd.assets.gltf import read_mesh, write_mesh
from loaderd.assets.sweep import CrossSection, Stations, joined, sweep
from loaderd.assets.types import Light, Material, Mesh, Part, Primitive
from loaderd.scene.errors import LoadError

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], float)
CUBE = standins.mesh().parts[0].primitives[0]
FLAT = CrossSection(np.array([[-1.0, 0], [1, 0]]), np.array([[0.0, 0], [1, 0]]), (0, 0.25))


def by_trimesh(*parts):
    return trimesh.load_scene(BytesIO(write_mesh(Mesh(parts))), "glb").to_mesh()


def northward(x, roll=None):
    points = np.array([[x, 0, 0], [x, 0, -4], [x, 0, -8]], float)
    return Stations(points, np.tile([0.0, 0, -2], (3, 1)), np.array([0.0, 4, 8]), roll)


def test_another_reader_finds_only_the_finest_level():
    hidden = Part("lamp", [Primitive(TRIANGLE * 9)], switch="light_on00", shown=False)
    found = by_trimesh(Part("near", [CUBE], far=50), Part("far", [Primitive(TRIANGLE * 7)], near=50), hidden)
    assert len(found.faces) == 12
    assert found.bounds.tolist() == [[-0.5, 0, -0.5], [0.5, 1, 0.5]]
    assert found.volume == pytest.approx(1)


@pytest.mark.parametrize("direction", [(0.6, 0, 0.8), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
def test_a_mesh_is_read_back_whole(direction):
    light = Light((1, 2, 3), direction, (1, 0.5, 0), 2, 0.1, 0.4, 30)
    materials = [Material(), Material("wall", image="a b.dds", alpha="add", wrap=("clamp", "mirror"), skin=2)]
    wire = Primitive(TRIANGLE, np.array([0, 2]), colours=TRIANGLE, material=1, mode="lines")
    mesh = read_mesh(write_mesh(Mesh([Part("a", [wire], 5, 60, "night", False, light)], materials)))
    (part,) = mesh.parts
    assert mesh.materials == materials
    assert (part.name, part.near, part.far, part.switch, part.shown) == ("a", 5, 60, "night", False)
    assert part.light.direction == pytest.approx(direction, abs=1e-6)
    assert part.light._replace(direction=direction) == light
    (read,) = part.primitives
    assert (read.mode, read.material, read.indices.tolist()) == ("lines", 1, [0, 2])
    assert read.colours.tolist() == read.positions.tolist() == TRIANGLE.tolist()


def test_normals_and_texture_coordinates_are_mended():
    normals, uvs = np.array([[0, 0, 5], [0, 0, 0], [nan, 1, 1]]), np.array([[nan, 1], [inf, 2], [1e300, 3]])
    (read,) = (
        read_mesh(write_mesh(Mesh([Part("", [Primitive(TRIANGLE, None, normals, uvs)])]))).parts[0].primitives
    )
    assert read.normals.tolist() == [[0, 0, 1], [0, 1, 0], [0, 1, 0]]
    assert read.uvs.tolist() == [[0, 1], [0, 2], [0, 3]]


@pytest.mark.parametrize(
    ("primitive", "cause"),
    [
        (Primitive(TRIANGLE, np.array([0, 1, 3])), "an index"),
        (Primitive(TRIANGLE, np.array([0, 1, -1])), "an index"),
        (Primitive(TRIANGLE + 1e300), "finite"),
        (Primitive(TRIANGLE, material=1), "material"),
        (Primitive(np.broadcast_to(0.0, (limits.MAX_VERTICES + 1, 3))), "limit"),
    ],
)
def test_a_wrong_mesh_is_refused(primitive, cause):
    with pytest.raises(LoadError, match=cause):
        write_mesh(Mesh([Part("", [primitive])]))


def test_a_mirrored_cube_still_faces_outward():
    matrix = np.diag([2.0, 1, -3, 1])
    matrix[3, :3] = 10, 0, 0
    cube = transformed(CUBE, matrix)
    assert by_trimesh(Part("", [cube])).volume == pytest.approx(6)
    assert (np.sum((cube.positions - (10, 0.5, 0)) * cube.normals, axis=1) > 0).all()


def test_merging_and_selecting_keep_the_triangles():
    first, second = merged([Primitive(TRIANGLE), CUBE, Primitive(TRIANGLE + 5)])
    assert second is CUBE
    last = selected(first, indices_of(first)[1:])
    assert last.positions[last.indices].tolist() == [(TRIANGLE + 5).tolist()]
    assert len(last.positions) == 3


def test_a_section_from_left_to_right_faces_up_and_paths_stay_apart():
    strip = sweep(FLAT, joined([northward(0), northward(10)]))
    found = by_trimesh(Part("", [strip]))
    assert found.area == pytest.approx(2 * 2 * 8)
    assert np.allclose(found.face_normals, (0, 1, 0))
    assert np.allclose(strip.normals, (0, 1, 0))
    assert strip.positions[:2].tolist() == [[-1, 0, 0], [1, 0, 0]]
    assert strip.uvs[4:8].tolist() == [[0, 2], [1, 2], [0, 0], [1, 0]]


def test_a_positive_roll_lowers_the_right_side():
    strip = sweep(FLAT, northward(0, np.full(3, np.pi / 6)))
    assert strip.positions[:2, 1] == pytest.approx([0.5, -0.5])
