"""What loads, and will not work in the game."""

import pytest

from tests.truck.helpers import FRAME, reports

SOUND = FRAME + "beams\n0, 1\n1, 2\n2, 3\n"  # ten lines
ANIMATION = "props\n0, 1, 2, 0, 0, 0, 0, 0, 0, a.mesh\nadd_animation 1, 0, 0, "


def only_report(text, **options):
    ((code, line, message),) = reports(text, **options)
    return code, line, message


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("nodes\n4, 5, 5, 5", "truck-loose-node", 12, "no beam"),
        ("nodes\n4, 5, 5, 5, h\nties\n4, 1, 1, 1, 1", "truck-loose-node", 12, "no beam"),
        ("2, 1, i", "truck-repeated-beam", 11, "line 9"),
        ("0, 4\nnodes\n4, 0, 0, 0", "truck-zero-length", 11, "same place"),
        ("hydros\n1, 1, 0.1", "truck-zero-length", 12, "same node"),
        ("cameras\n0, 1, 1", "truck-bad-camera", 12, "three different"),
        (ANIMATION + "source: taco, mode: x-offset", "truck-bad-animation", 13, "did you mean 'tacho'"),
        (ANIMATION + "source: tacho, mode: X-offset", "truck-bad-animation", 13, "did you mean 'x-offset'"),
        (ANIMATION + "source: event, event: truck_hron", "truck-bad-animation", 13, "mean 'TRUCK_HORN'"),
        (ANIMATION + "source: event, mode: x-offset", "truck-bad-animation", 13, "needs an item"),
        (ANIMATION + "source: dashboard, mode: x-offset", "truck-bad-animation", 13, "link:"),
        (ANIMATION + "mode: x-offset", "truck-bad-animation", 13, "no source"),
        (ANIMATION + "source: tacho", "truck-bad-animation", 13, "no mode"),
        ("section 0 a\nbeams\n1, 0", "truck-repeated-beam", 13, "line 8"),
        ("engoption\n1\nsection 0 a", "truck-rejected-row", 12, "with the module 'a'"),
        ("nodes\n4, 5, 5, 5\nsection 0 a\nbeams\n0, 4\nsection 0 b", "truck-loose-node", 12, "module 'b'"),
    ],
)
def test_only_check_reports(text, code, line, words):
    found = only_report(SOUND + text)
    assert (found[:2], words in found[2]) == ((code, line), True), found
    assert reports(SOUND + text, thorough=False) == []


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (SOUND + "slidenodes\n3, 0, 1, 3", "truck-broken-rail", 12),
        (SOUND + "slidenodes\n3, 0", "truck-broken-rail", 12),
        (SOUND + "slidenodes\n3, S9000", "truck-broken-rail", 12),
        (SOUND + "railgroups\n1, 0, 2\nslidenodes\n3, G1", "truck-broken-rail", 12),
        (";first\nTitle\nglobals\n1, 1", "truck-no-nodes", 2),
        ("Title\nsection 0 a", "truck-no-nodes", 1),
    ],
)
def test_every_load_reports(text, code, line):
    assert only_report(text, thorough=False)[:2] == only_report(text)[:2] == (code, line)


def test_a_vehicle_with_no_beams_is_one_mistake():
    assert only_report(FRAME)[:2] == ("truck-loose-node", 3)


@pytest.mark.parametrize(
    "text",
    [
        "nodes\n4, 5, 5, 5\nfixes\n4",
        "nodes\n4, 5, 5, 5\nslidenodes\n4, 2, 1, 0",
        "nodes\n4, 5, 5, 5\nshocks\n4, 0, 1, 1, 1, 1, 1\nslidenodes\n3, 0, 4",
        "nodes\n4, 5, 5, 5\nwheels\n1, 0, 3, 0, 4, 9999, 0, 0, 2, 80, 50, 5, a b",
        "slidenodes\n3, Cf",
        "0, 1, r\n0, 1, s\nshocks\n0, 1, 1, 1, 1, 1, 1",
        "cameras\n0, 2, 1",
        "section 0 a\nbeams\n0, 2\nsection 0 b\nbeams\n0, 2",
        "engoption\n1\nslidenodes\n3, 0, 2\nsection 0 a\nengine\n1, 2, 3, 4, 5, 6, 7\nbeams\n0, 2",
        ANIMATION + "source: event, event: commands_84, mode: y-rotation",
        ANIMATION + "source: gear4, mode: y-rotation",
    ],
)
def test_sound_vehicles_are_not_reported(text):
    assert reports(SOUND + text) == []
