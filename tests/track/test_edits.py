"""Updates under a train, with the records that a scenery really gives."""

import random

import pytest

from loaderd.client import Update
from loaderd.scene.replacements import replacements
from loaderd.track import Car, TrackGraph, Train, Traveller
from tests.support import cell, dump, write


def path(x1, z1, x2, z2):
    return f"{x1} 0 {z1} 0 0 0 0 0 0 0 {x2} 0 {z2} 0 0"


def track(*ends, options=""):
    return f"node -1 0 none track normal 1 1.435 0.2 20 20 0 flat unvis {path(*ends)} {options} endtrack\n"


def switch(options="", paths=((0, 100, 0, 130), (0, 100, 4, 130))):
    both = " ".join(path(*each) for each in paths)
    return f"node -1 0 none track switch 1 1.435 0.2 20 20 0 flat unvis {both} {options} endtrack\n"


TRUNK, MAIN, SIDE = track(0, 0, 0, 100), track(0, 130, 0, 300), track(4, 130, 4, 300)
YARD = TRUNK + switch() + MAIN + SIDE


class Game:
    def __init__(self, folder, text, at):
        self.folder = folder
        self.records = self.load(text)
        self.graph = TrackGraph.from_records(self.records.values())
        self.graph.set_switch(self.switch(), 1)
        self.train = Train(Traveller.nearest(self.graph, (0, 0.18, 0)), [Car(10, 6)] * 3, at)

    def load(self, text):
        return {each["id"]: each for each in dump(write(self.folder, {"scenery/a.scn": text}), "--no-twins")}

    def switch(self):
        return next(id for id, each in self.graph.tracks.items() if each.state is not None)

    def edit(self, text):
        old, new = self.records, self.load(text)
        removed, added = sorted(old.keys() - new.keys()), new.keys() - old.keys()
        update = Update(1, [], 0, removed, [], [each for id, each in new.items() if each != old.get(id)])
        update.replaced = replacements(map(old.get, removed), map(new.get, added))
        self.records = new
        self.graph.apply(update)
        return update.replaced

    def places(self):
        return [value for pose in self.train.poses for value in pose.position]


SAME_PLACE = {
    "an option": TRUNK + switch("velocity 40") + MAIN + track(4, 130, 4, 300, options="velocity 20"),
    "laid backwards": track(0, 100, 0, 0) + switch() + MAIN + track(4, 300, 4, 130),
    "lengthened": track(0, -50, 0, 100) + switch() + MAIN + track(4, 130, 4, 900),
    "cut": TRUNK + switch() + MAIN + track(4, 130, 4, 160) + track(4, 160, 4, 210) + track(4, 210, 4, 300),
    "paths swapped": TRUNK + switch(paths=((0, 100, 4, 130), (0, 100, 0, 130))) + MAIN + SIDE,
}


@pytest.mark.parametrize("at", [20, 90, 105, 200])
@pytest.mark.parametrize("edit", SAME_PLACE)
def test_an_edit_that_keeps_the_line_keeps_the_train_and_its_route(tmp_path, edit, at):
    game = Game(tmp_path, YARD, at)
    before = game.places()
    game.edit(SAME_PLACE[edit])
    assert game.places() == pytest.approx(before, abs=1e-5)
    assert game.train.move(240 - at) == 0
    assert game.train.front.position == pytest.approx((4, 0.18, 269.73), abs=0.01)


@pytest.mark.parametrize("shift", [(-3, 0), (300, 5000)])
def test_a_train_goes_along_with_a_yard_that_is_moved(tmp_path, shift):
    game = Game(tmp_path, YARD, 200)
    x, y, z = game.train.front.position
    assert len(game.edit(f"origin {shift[0]} 0 {shift[1]}\n{YARD}endorigin")) == 4
    assert game.train.front.position == pytest.approx((x + shift[0], y, z + shift[1]))
    assert game.graph.changed_switches() == {game.switch(): 1}


@pytest.mark.parametrize("without", ["", TRUNK + switch() + MAIN])
def test_a_train_without_track_waits_for_it_and_does_not_jump_to_the_next(tmp_path, without):
    game = Game(tmp_path, YARD, 200)
    before = game.places()
    game.edit(without)
    assert (game.train.stranded, game.train.travel(5).left, game.places()) == (True, 5, before)
    game.edit(YARD)
    assert (game.train.stranded, game.places()) == (False, before)
    assert game.graph.switch_state(game.switch()) == 1


def test_a_train_that_loses_the_track_under_its_rear_keeps_its_place(tmp_path):
    game = Game(tmp_path, YARD, 85)
    before = game.places()
    game.edit(switch() + MAIN + SIDE)
    assert (game.train.poses[-1], game.train.rear_overhang) == (None, pytest.approx(15))
    game.edit(YARD)
    assert game.places() == pytest.approx(before)


def test_an_update_leaves_a_copy_of_the_graph_alone(tmp_path):
    game = Game(tmp_path, YARD, 0)
    copy = game.graph.copy()
    game.edit(TRUNK)
    assert (len(copy.tracks), len(game.graph.tracks)) == (4, 1)


@pytest.mark.parametrize(
    ("old", "new", "paired"),
    [
        (cell("a"), cell("b"), True),
        (cell("a"), cell("b", x=500), False),
        (cell("none"), cell("none", x=500), True),
        ("time 10:30 endtime", "time 11:30 endtime", True),
        ("event a multiple 5 none x endevent", "event b multiple 5 none x endevent", True),
        (track(0, 0, 0, 100), track(0, 100, 50, 180), False),
        (track(0, 0, 0, 100), track(1, 1, 30, 90), True),
    ],
)
def test_what_counts_as_a_replacement(tmp_path, old, new, paired):
    before, after = (dump(write(tmp_path, {"scenery/a.scn": text}), "--no-twins") for text in (old, new))
    assert replacements(before, after) == ({before[0]["id"]: after[0]["id"]} if paired else {})


def test_many_crowded_records_are_paired_whatever_their_order():
    def line(prefix, number, stretch):
        x, z = number % 50 * 4.5, number // 50 * 25
        return {
            "kind": "track",
            "id": f"{prefix}{number}",
            "paths": [{"start": [x, 0, z], "end": [x, 0, z + stretch]}],
        }

    old, new = ([line(prefix, n, stretch) for n in range(1000)] for prefix, stretch in (("o", 25), ("n", 24)))
    random.Random(1).shuffle(new)
    assert replacements(old, new) == {f"o{n}": f"n{n}" for n in range(1000)}
