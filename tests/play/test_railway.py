"""The scenery's logic and the driving, with nothing drawn."""

import pytest

from loaderd.client import Update
from loaderd.play.railway import NoTrain, Railway
from loaderd.scene.replacements import replacements
from tests.msts import installation as vale
from tests.support import EXAMPLE, cell, dump, model, write


def track(name, start, end, options=""):
    path = f"0 0 {start} 0 0 0 0 0 0 0 0 0 {end} 0 0"
    return f"node -1 0 {name} track normal 1 1.435 0.2 20 20 0 flat unvis {path} {options} endtrack\n"


def count(name, amount=1, delay=0, tail=""):
    return f"event {name} addvalues {delay} m * {amount} * {tail} endevent\n"


POINTS = """node -1 0 points track switch 1 1.435 0.2 20 20 0 flat unvis
    0 0 200 0 0 0 0 0 0 0 0 0 230 0 0  0 0 200 0 0 0 0 0 0 0 4 0 230 0 0 endtrack\n"""
LINE = track("a", 0, 100) + track("b", 100, 200, "isolated block") + POINTS + track("c", 230, 400) + cell("m")
TRAIN = """FirstInit trainset none a 50 0
    node -1 0 none dynamic demo skin van 0 headdriver 0 0 enddynamic endtrainset"""


def records_of(entry):
    return {each["id"]: each for each in dump(entry, "--no-twins", "--pass", "infrastructure")}


class Game(Railway):
    def __init__(self, folder, text="", speed=0.0):
        self.folder = folder
        self.records = self.load(LINE + text + TRAIN)
        super().__init__(self.records, 1, speed)

    def load(self, text, length=10):
        fiz = f"Dimensions: L={length}\nWheels: Bd=6\n"
        return records_of(write(self.folder, {"scenery/a.scn": text, "dynamic/demo/van.fiz": fiz}))

    def edit(self, text, length=10):
        old, new = dict(self.records), self.load(text, length)
        removed = sorted(old.keys() - new.keys())
        update = Update(1, [], 0, removed, [], [each for id, each in new.items() if each != old.get(id)])
        update.replaced = replacements(map(old.get, removed), map(new.get, new.keys() - old.keys()))
        self.records.clear()
        self.records.update(new)
        self.apply(update)

    def play(self, seconds, throttle=False, brake=False):
        for _ in range(round(seconds * 4)):
            self.drive(0.25, throttle, brake)
            self.logic.advance(0.25, self.train.front.position)
        return self.logic.cell("memcell:m")[1]


def test_the_examples_signal_clears_and_drops_behind_the_train():
    railway = Railway(records_of(EXAMPLE), 1, 10)
    aspects = {}
    for _ in range(40):
        railway.drive(1, False, False)
        railway.logic.advance(1, railway.train.front.position)
        lights = railway.logic.lights["exit1_west"]
        aspects.setdefault((lights.get(0), lights.get(1)), railway.train.occupied)
    assert aspects == {
        (None, None): ["track:track1"],
        (1, 0): ["track:track1"],
        (0, 1): ["track:west1", "track:sw1"],
    }


def test_throttle_brake_and_reverse(tmp_path):
    game = Game(tmp_path)
    game.play(4, throttle=True)
    game.reverse()
    assert (game.speed, game.reverser) == (4, 1)
    game.play(3, brake=True)
    game.reverse()
    game.play(60, throttle=True)
    assert (game.speed, game.train.rear.position[2]) == (0, pytest.approx(0))


def test_track_events_fire_by_direction_and_once(tmp_path):
    game = Game(tmp_path, count("b:event2", 1) + count("b:event1", 10) + count("a:eventall1", 100), 10)
    assert game.play(10) == 1
    game.speed, game.reverser = -10, -1
    assert game.play(7) == 111


def test_a_standing_train_keeps_firing_event0_after_its_delay(tmp_path):
    assert Game(tmp_path, count("a:event0", delay=2)).play(7) == 3


def test_one_long_step_passes_a_whole_section(tmp_path):
    text = (
        "area yard block endarea "
        + count("block:busy", 1)
        + count("block:free", 10)
        + count("yard:free", 100)
    )
    game = Game(tmp_path, text, 300)
    game.drive(1, False, False)
    game.speed = 0
    assert (game.play(1), game.logic.cell("memcell:block")[2]) == (111, 0)


def test_a_sections_cell_shows_that_it_is_occupied(tmp_path):
    game = Game(tmp_path, speed=10)
    game.play(8)
    assert game.logic.cell("memcell:block")[2] == 1


@pytest.mark.parametrize(
    ("target", "condition", "passes"),
    [
        ("a", "trackoccupied", True),
        ("a|b", "trackoccupied", False),
        ("b", "trackfree", True),
        ("m", "memcompare id* 0 *", True),
        ("m", "memcompare busy * *", False),
        ("m", "memcompareex any == busy < 1 *", True),
        ("m", "memcompareex none * >= 0 *", False),
        ("none", "probability 0", False),
    ],
)
def test_conditions(tmp_path, target, condition, passes):
    text = f"event go multiple -1 {target} yes else no condition {condition} endevent\n"
    assert Game(tmp_path, text + count("yes", 1) + count("no", -1)).play(2) == (1 if passes else -1)


def test_cells_are_written_and_copied(tmp_path):
    text = cell("n") + "event set updatevalues -1 n go 5 6 endevent event copy copyvalues -2 m n 5 endevent\n"
    game = Game(tmp_path, text)
    game.play(3)
    assert game.logic.cell("memcell:m") == ["go", 0, 6]


@pytest.mark.parametrize(
    ("launcher", "fired"),
    [
        ("-1 none -2 one none", 3),
        ("-1 none -10000 one none", 1),
        ("-1 none 1030 one none", 1),
        ("-1 none 1031 one none", 0),
        ("20 none -2 one none", 0),
        ("-1 none -2 one none condition m * 0 *", 1),
        ("99 q 0 none one", 1),
        ("99 q 0 one none", 0),
    ],
)
def test_launchers(tmp_path, launcher, fired):
    game = Game(tmp_path, f"node -1 0 l eventlauncher 0 0 0 {launcher} end\n" + count("one"))
    game.logic.press("q", True, (0, 0, 50))
    assert game.play(5) == fired


def test_lights_and_visibility(tmp_path):
    text = model(name="lamp") + "event on lights -1 lamp -1 2 endevent event off visible -1 lamp 0 endevent\n"
    game = Game(tmp_path, text)
    game.play(2)
    assert (game.logic.lights["lamp"], game.logic.hidden) == ({1: 2}, {"lamp"})


def test_a_switch_under_the_train_moves_after_it(tmp_path):
    game = Game(tmp_path, "event points:event2 switch 0 points 1 endevent\n", 10)
    game.play(17)
    assert game.graph.switch_state("track:points") == 0
    game.play(3)
    assert (game.graph.switch_state("track:points"), game.train.occupied) == (1, ["track:c"])


def test_events_that_queue_each_other_do_not_stop_the_game(tmp_path):
    text = "event onstart multiple 0 none one again endevent event again multiple 0 none onstart endevent\n"
    assert 10 < Game(tmp_path, text + count("one")).play(1) < 1000


def test_an_edit_keeps_a_moved_train_and_takes_its_new_size_and_events(tmp_path):
    game = Game(tmp_path, count("onstart", 5), 10)
    game.play(2)
    game.edit(LINE + count("onstart", 5) + count("b:event2") + TRAIN.replace("a 50", "a 20"), length=20)
    assert (game.train.rear.distance, game.train.length) == (pytest.approx(60), 20)
    assert game.play(5) == 6


def test_a_train_that_has_not_moved_goes_where_the_edit_puts_it(tmp_path):
    game = Game(tmp_path)
    game.edit(LINE + TRAIN.replace("a 50", "b 20"))
    assert (game.train.occupied, game.logic.cell("memcell:block")[2]) == (["track:b"], 1)


@pytest.mark.parametrize("speed", [0, 10])
def test_the_game_outlives_an_empty_scene(tmp_path, speed):
    game = Game(tmp_path, speed=speed)
    game.play(1)
    game.edit("")
    game.drive(5, False, False)
    game.edit(LINE + TRAIN)
    game.play(1)
    assert (len(game.trains), game.train.front.distance) == (1, pytest.approx(50 + 2 * speed))


def test_a_scene_needs_a_train():
    with pytest.raises(NoTrain):
        Railway({}, 1, 0)


def test_an_open_rails_service_follows_its_path(tmp_path):
    files = {**vale.VALE, vale.PAT: vale.path((0, 30, 1), (0, 200, 2), (26.794919, 300, 1))}
    write(tmp_path, {name: vale.HEADER + text for name, text in files.items()})
    railway = Railway(records_of(tmp_path / vale.ACT), 1, 40)
    assert (railway.next_switch().path, railway.drive(20, False, False)[1].track) == (1, "track:6")
