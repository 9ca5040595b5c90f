"""No record may be larger than a frame, whatever makes it large."""

import pytest

from loaderd.protocol import MAX_BODY
from tests.maszyna.helpers import track
from tests.support import cell, serving, write

FIZ = {"dynamic/d/v.fiz": "Dimensions: L=1"}


def names(count=80):
    """Each is just within the limit of a word."""
    return [f"{number}{'x' * 60_000}" for number in range(count)]


def spaced(template, count=80):
    return " ".join(template.format(name) for name in names(count))


LARGE = {
    "children": lambda: f"event e multiple 0 none {spaced('{}')} endevent",
    "unresolved children": lambda: f"event e multiple 0 none {spaced('{}', 40)} endevent",
    "message": lambda: f"event e message 0 none {spaced('{}')} endevent",
    "config": lambda: f"config {spaced('{}')} endconfig",
    "area": lambda: f"area a {spaced('{}')} endarea",
    "track's events": lambda: track("t", options=spaced("event1 {}")),
    "sound's samples": lambda: f"node 9 0 s sound 0 0 0 {{ {spaced('sound1: {}')} }} endsound",
    "section's tracks": lambda: "".join(track(name, options="isolated s") for name in names()),
    "trainset's vehicles": lambda: (
        f"{track('t')} trainset none t 90 0 "
        + spaced("node -1 0 {} dynamic d s v 0 nobody 3 0 enddynamic")
        + " endtrainset"
    ),
}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    game = tmp_path_factory.mktemp("game")
    with serving(game, "--no-watch", "--workers", 1) as daemon:
        yield game, daemon


@pytest.mark.parametrize("case", LARGE)
def test_a_record_past_the_limit_is_refused_and_the_rest_is_sent(daemon, case):
    game, server = daemon
    name = f"scenery/{list(LARGE).index(case)}.scn"
    write(game, {name: f"{LARGE[case]()}\n{cell('after')}", **FIZ})
    scene = server.load(name)
    assert max(len(body) for _, body in scene.frames) <= MAX_BODY
    assert [each["code"] for each in scene.diagnostics].count("record-too-large") == 1
    assert "memcell:after" in scene.records


def test_a_record_within_the_limit_is_sent(daemon):
    game, server = daemon
    write(game, {"scenery/fits.scn": f"event e message 0 none {spaced('{}', 69)} endevent"})
    scene = server.load("scenery/fits.scn")
    assert (len(scene.records["event:e"]["text"]) > 4_100_000, scene.diagnostics) == (True, [])


def test_a_message_lists_only_a_few_names(daemon):
    game, server = daemon
    write(game, {"scenery/list.scn": f"isolated s {' '.join(f't{n}' for n in range(1000))} endisolated"})
    (only,) = server.load("scenery/list.scn").diagnostics
    assert "995 more" in only["message"]
