"""What an edit changes in a file, line by line, and what saving refuses."""

import os

import pytest

from loaderd.truck import (
    BeamPreset,
    EditError,
    FileChangedError,
    InertiaPreset,
    InUseError,
    LoadError,
    Truck,
    rows,
)
from tests.truck.helpers import EVERYTHING, FRAME, frame, saved

WHEELS = "wheels\n0.5, 0, 2, 0, 1, 9999, 0, 0, 2, 80, 5000, 50, face band\n"
FLEXBODY = "flexbodies\n0, 1, 2, 0, 0, 0, 0, 0, 0, a.mesh\n"


def test_one_value_changes_one_word():
    truck = frame("section 0 light\r\nglobals\r\n40,  0 ;kept\r\nend_section")
    truck.rows(rows.Globals)[0].dry_mass = 55
    assert saved(truck) == "section 0 light\r\nglobals\r\n55,  0 ;kept\r\nend_section"


def test_a_word_past_the_fields_stays():
    truck = frame("commands\n0, 3, 0.20, 0.5, 1.5, 1, 2, n, open hatch\n")
    truck.rows(rows.Command)[0].extend_key = 9
    assert saved(truck) == "commands\n0, 3, 0.20, 0.5, 1.5, 1, 9, n, open hatch\n"


def test_an_optional_field_is_added_before_a_comment_or_moves_it_away():
    truck = frame("beams\n0,1 ;ok\n0,2 ;rear\n")
    first, second = truck.rows(rows.Beam)
    first.options, second.options = "i", ""
    assert saved(truck) == "beams\n0,1, i ;ok\n;rear\n0, 2\n"


def test_a_new_node_renumbers_generated_nodes_and_keeps_signs_and_sentinels():
    truck = frame(WHEELS + "beams\n0 , 1\n2|-5 i\n3, 77\n" + FLEXBODY + "forsets 2-3\nforset 2-6\n")
    truck.add(rows.Node((5, 5, 5)))
    assert saved(truck) == (
        f"4, 5, 5, 5\n{WHEELS}beams\n0 , 1\n2|-6 i\n3, 77\n{FLEXBODY}forsets 2-3\nforset 2-3, 5-7\n"
    )


def test_a_reference_that_fell_back_to_node_zero_still_means_that_node():
    truck = frame("beams\n3, 77\n")
    truck.add(rows.Node((5, 5, 5)), before=truck.rows(rows.Node)[0])
    assert truck.to_bytes().endswith(b"4, 0, 1, 0\nbeams\n4, 1\n")


def test_flares_and_axles_are_renumbered():
    truck = frame(
        "flares\n0, 1, 2, 0, 0\nmaterialflarebindings\n0, a\n1, nothing\n"
        "axles\nw1(0 1), w2(2 3)\nw1(2 3), w2(0 1)\ntransfercase\n1, -1\n"
    )
    (flare,), (first, second) = truck.rows(rows.Flare), truck.rows(rows.Axle)
    truck.add(rows.Flare2(flare.ref, flare.x, flare.y, (1, 2, 3)), before=flare)
    truck.move(first, after=second)
    axles = "axles\nw1(2 3), w2(0 1)\nw1(0 1), w2(2 3)\ntransfercase\n2, -1\n"
    assert saved(truck).endswith(f"1, a\n2, nothing\n{axles}")


def test_a_number_that_is_a_name_or_a_sentinel_is_spelled_otherwise():
    truck = frame("nodes2\n2, 9, 9, 9\nbeams\n0, 1\n")
    truck.rows(rows.Beam)[0].b = truck.rows(rows.Node)[2]
    assert saved(truck).endswith("beams\n0, -2\n")


def test_a_name_is_used_only_where_the_game_reads_it():
    truck = frame("fixes\n0\nnodes2\nstrut, 9, 9, 9\nfixes\n0\nslidenodes\n0, 1, 2\n")
    (strut,) = truck.rows(rows.NamedNode)
    for fix in truck.rows(rows.Fix):
        fix.node = strut
    slide = truck.rows(rows.SlideNode)[0]
    slide.rail = (slide.rail[0], strut)
    assert saved(truck) == "fixes\n4\nnodes2\nstrut, 9, 9, 9\nfixes\nstrut\nslidenodes\n0, 1, 4\n"


def test_one_rows_preset_is_set_and_then_restored():
    truck = frame("beams\n0, 1\n0, 2\n0, 3\n")
    truck.rows(rows.Beam)[1].use(BeamPreset(spring=5))
    assert saved(truck) == (
        "beams\n0, 1\nset_beam_defaults 5, 12000, 400000, 1000000\n0, 2\n"
        "set_beam_defaults 9000000, 12000, 400000, 1000000\n0, 3\n"
    )


def test_a_changed_preset_amends_its_line_and_the_one_that_relied_on_it():
    truck = frame("beams\nset_beam_defaults  5,6, -1\n0, 1\nset_beam_defaults 7\n0, 2\n")
    old = truck.presets(BeamPreset)[0]
    truck.replace_preset(old, old.replace(damping=60))
    assert saved(truck) == "beams\nset_beam_defaults  5,60, -1\n0, 1\nset_beam_defaults 7, 6\n0, 2\n"


def test_lifting_the_deform_floors_leaves_later_rows_as_they_were():
    truck = frame("beams\n0, 1\nset_beam_defaults 7, 7, 30000\n0, 2\n")
    truck.rows(rows.Beam)[0].use(BeamPreset(deform=500))
    assert [beam.deform for beam in Truck.from_bytes(truck.to_bytes()).spawn().beams] == [500, 400_000]
    assert saved(truck).endswith("0, 1\nset_beam_defaults 7, 7, 400000\n0, 2\n")


def test_an_inertia_function_is_cleared_by_a_reset():
    truck = frame("set_inertia_defaults 1, 1, f, g\nhydros\n0, 1, 1\n0, 2, 1\n")
    truck.rows(rows.Hydro)[1].use(InertiaPreset(2, 2))
    assert saved(truck).endswith("0, 1, 1\nset_inertia_defaults -1\nset_inertia_defaults 2, 2\n0, 2, 1\n")


def test_a_node_after_set_default_minimass_gets_the_global_value_written_out():
    truck = frame("set_default_minimass 3\n4, 1, 1, 1\nminimass\n20\n")
    truck.add(rows.Node((2, 2, 2)))
    assert (
        saved(truck)
        == "set_default_minimass 3\n4, 1, 1, 1\nset_default_minimass 20\n5, 2, 2, 2\nminimass\n20\n"
    )


def test_removing_what_is_in_use_lists_the_users_and_changes_nothing():
    text = WHEELS + "beams\n0, 3\n2, 5\n" + FLEXBODY + "forset 0-5\n"
    truck = frame(text)
    (wheel,) = truck.rows(rows.Wheel)
    with pytest.raises(InUseError, match="beams row on line 11, the forset row on line 14") as caught:
        truck.remove(wheel)
    assert caught.value.users == truck.users(wheel) == [truck.rows(rows.Beam)[1], truck.rows(rows.Forset)[0]]
    assert saved(truck) == text
    assert truck.remove(wheel, cascade=True) == [wheel, caught.value.users[0]]
    assert saved(truck) == f"wheels\nbeams\n0, 3\n{FLEXBODY}forset 0-3\n"


def test_parts_move_and_go_with_their_owner():
    other = "0, 1, 3, 0, 0, 0, 0, 0, 0, b.mesh\nforset 3\n"
    truck = frame(f"{FLEXBODY}forset 2\n{other}submesh\ncab\n0, 1, 2\nbackmesh\nend\n")
    first, second = truck.rows(rows.Flexbody)
    truck.move(first, after=second)
    truck.remove(*truck.rows(rows.Submesh))
    assert saved(truck) == f"flexbodies\n{other}0, 1, 2, 0, 0, 0, 0, 0, 0, a.mesh\nforset 2\nend\n"


def test_presets_groups_and_modules_in_use_are_not_removed_unasked():
    text = "beams\n0, 1\n;grp:arm\nset_beam_defaults 5\n0, 2\n"
    text += "sectionconfig 0 a\nsection 0 a\nfixes\n0\nend_section\n"
    truck = frame(text)
    removals = [
        (truck.remove_module, truck.modules["a"]),
        (truck.remove_group, "arm"),
        (truck.remove_preset, BeamPreset(spring=5)),
    ]
    for remove, thing in removals:
        with pytest.raises(InUseError):
            remove(thing)
    assert saved(truck) == text
    for remove, thing in removals:
        remove(thing, cascade=True)
    assert saved(truck) == "beams\n0, 1\n"


def test_renaming():
    truck = frame("sectionconfig 0 a\nsection -1 a, b\nbeams\n;grp: arm\n0, 1\nend_section\n")
    truck.rename_group("arm", "boom")
    truck.rename_module(truck.modules["a"], "c")
    assert saved(truck) == "sectionconfig 0 c\nsection -1 c b\nbeams\n;grp:boom\n0, 1\nend_section\n"


def test_after_a_save_the_modules_are_those_of_the_file(tmp_path):
    truck = frame("sectionconfig 0 a\nsectionconfig 0 b\nsectionconfig 0 c\n")
    renamed, removed, _ = truck.rows(rows.SectionConfig)
    kept, renamed.name = truck.modules["c"], "z"
    truck.remove(removed)
    truck.save(tmp_path / "a.truck")
    assert list(truck.modules) == ["z", "c"]
    assert truck.modules["c"] is kept


def test_a_wheel_that_an_edit_leaves_without_rays_is_not_spawned():
    truck = frame(WHEELS)
    truck.rows(rows.Wheel)[0].rays = 0
    vehicle = truck.spawn()
    assert (len(vehicle.nodes), [each.code for each in vehicle.diagnostics]) == (4, ["truck-rejected-row"])


def test_a_line_that_the_game_ignored_stays_ignored():
    truck = frame("nodes2\na, 1, 1, 1\na, 2, 2, 2\n")
    truck.remove(*truck.rows(rows.NamedNode))
    assert saved(truck) == "nodes2\n; a, 2, 2, 2\n"


def test_a_truck_can_be_built_from_nothing():
    truck = Truck("Bar")
    truck.set_flag("rollon")
    left, right = (truck.add(rows.Node((x, 0, 0), groups=("bar",))) for x in (0, 1.5))
    truck.add(rows.Fix(left), module=truck.add_module("pinned"))
    truck.add(rows.Beam(left, right))
    truck.add(rows.Globals(10, 0))
    truck.add(rows.Description("A bar."))
    assert truck.to_bytes().decode() == (
        "Bar\nrollon\n\ndescription\nA bar.\nend_description\n\nglobals\n10, 0\n\n"
        "nodes\n;grp:bar\n0, 0, 0, 0\n1, 1.5, 0, 0\n\nbeams\n0, 1\n\n"
        "section 0 pinned\n\nfixes\n0\nend_section\nend\n"
    )


@pytest.mark.parametrize(
    ("kind", "field", "value", "words"),
    [
        (rows.Prop, "mesh", "two words.mesh", "mesh is"),
        (rows.Prop, "mesh", "a.mesh\nend", "mesh is"),
        (rows.Beam, "options", "Z", "options is"),
        (rows.Beam, "b", rows.Node((0, 0, 0)), "not a node of this truck"),
        (rows.Beam, "b", 3, "not a node of this truck"),
        (rows.Beam, "groups", ("a, b",), "groups would be"),
        (rows.Beam, "groups", ("a\nend",), "line break"),
        (rows.Node, "position", (0, float("nan"), 0), "position is"),
        (rows.NamedNode, "name", "boom", "second node"),
        (rows.NamedNode, "name", "author", "would not read"),
        (rows.FlexbodyWheel, "rays", 1, "ray 1"),
        (rows.Wheel, "rays", 10**9, "500 rays"),
        (rows.Command, "start_delay", 1, "description needs a value"),
        (rows.Description, "text", "engine", "would not read"),
        (rows.Description, "text", "", "would not read"),
        (rows.Help, "material", " ", "would not read"),
        (rows.Beam, "groups", "arm", "must be a tuple"),
    ],
)
def test_what_cannot_be_written_is_refused_and_the_file_stays(kind, field, value, words, tmp_path):
    path = tmp_path / "a.truck"
    path.write_bytes(EVERYTHING.read_bytes())
    truck = Truck.load(path)
    setattr(truck.rows(kind)[0], field, value)
    with pytest.raises(EditError, match=words):
        truck.save()
    assert path.read_bytes() == EVERYTHING.read_bytes()


def test_rows_of_another_truck_and_impossible_places_are_refused():
    truck, other = frame("beams\n0, 1\n"), frame()
    node, beam = truck.rows(rows.Node)[0], truck.rows(rows.Beam)[0]
    for edit in (
        lambda: truck.add(beam),
        lambda: truck.add(beam.copy(), after=node),
        lambda: truck.add(beam.copy(), module=other.root),
        lambda: truck.add(rows.Forset((node,))),
        lambda: truck.remove(other.rows(rows.Node)[0]),
        lambda: truck.add_module("two words"),
        lambda: truck.remove_module(truck.root),
        lambda: truck.set_flag("rolon"),
        lambda: setattr(truck, "title", "; nothing"),
        lambda: setattr(truck, "title", "Ended\n"),
    ):
        with pytest.raises(EditError):
            edit()
    assert saved(truck) == "beams\n0, 1\n"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.truck"
    path.write_text(FRAME)
    return path


def test_a_save_replaces_the_file_whole_through_a_link_and_keeps_its_mode(path):
    path.chmod(0o640)
    link = path.with_name("link.truck")
    link.symlink_to(path)
    truck = Truck.load(link)
    with path.open() as reader:
        for title in ("Second", "Third"):
            truck.title = title
            truck.save()
        assert reader.read() == FRAME
    assert path.read_text() == FRAME.replace("Frame", "Third")
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert sorted(os.listdir(path.parent)) == ["a.truck", "link.truck"]


def test_a_save_refuses_a_file_that_changed_even_with_its_old_size_and_time(path):
    truck, before = Truck.load(path), path.stat()
    path.write_text(FRAME.replace("Frame", "Other"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(FileChangedError, match="has changed"):
        truck.save()
    with pytest.raises(FileChangedError, match="exists already"):
        Truck().save(path)
    assert (path.read_text()[:5], os.listdir(path.parent)) == ("Other", ["a.truck"])
    truck.save(overwrite=True)
    assert path.read_text() == FRAME


def test_a_read_only_file_is_not_replaced(path):
    path.chmod(0o444)
    truck = Truck.load(path)
    truck.title = "Other"
    with pytest.raises(PermissionError):
        truck.save()
    assert path.read_text() == FRAME


def test_a_pipe_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.truck")
    with pytest.raises(LoadError, match="not a regular file"):
        Truck.load(tmp_path / "pipe.truck")
