"""Random edits and random damage, on a file that uses every keyword."""

import random
from contextlib import suppress

import pytest

from loaderd.formats.truck import keywords
from loaderd.formats.truck.layout import SPAWN_RANK
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.truck import (
    BeamPreset,
    DetacherPreset,
    InertiaPreset,
    InUseError,
    MaterialPreset,
    MinimassPreset,
    NodePreset,
    Truck,
    rows,
)
from tests.truck.helpers import EVERYTHING, SORTABLE, vehicle

PRESETS = [
    BeamPreset(),
    BeamPreset(spring=1000, deform=20_000, material="soft"),
    BeamPreset(damping=5, deform=150_000, plastic=0.5, strength_scale=2),
    NodePreset(),
    NodePreset(load_weight=3, friction=0.25, options="fm"),
    MinimassPreset(9),
    InertiaPreset(),
    InertiaPreset(2, 3),
    InertiaPreset(1, 1, "linear"),
    MaterialPreset(),
    MaterialPreset(True),
    DetacherPreset(),
    DetacherPreset(-4),
]
SAMPLES = Truck.load(EVERYTHING).rows()


def test_the_sample_uses_every_keyword_and_kind_of_row():
    used = {keywords.keyword_of(line) for line in EVERYTHING.read_text().splitlines()}
    assert used >= set(keywords.SPELLINGS.values())
    assert len(keywords.SPELLINGS) == 120
    assert {type(row) for row in SAMPLES} == set(SPAWN_RANK)


def state(row, identify=lambda row: row):
    """Return all that a row means, with each row that it refers to passed through `identify`."""

    def plain(value):
        if isinstance(value, rows.WheelNode):
            return identify(value.wheel), value.ring, value.ray, value.side
        if isinstance(value, tuple):
            return tuple(map(plain, value))
        return identify(value) if isinstance(value, rows.Row) else value

    names = [field.name for field in schema_of(type(row)).fields]
    fields = {name: plain(getattr(row, name)) for name in names if (name, row.KEYWORD) != ("number", "nodes")}
    presets = {kind: getattr(row.presets, kind) for kind in row.uses}
    if presets.get("minimass") == MinimassPreset(12):  # the sample's minimass section, written out
        presets["minimass"] = MinimassPreset()
    return type(row), fields, presets, row.groups, plain(row.owner)


class Editor:
    """Makes valid edits, and remembers which rows it meant to change."""

    def __init__(self, truck, seed):
        self.truck = truck
        self.random = random.Random(seed)
        self.touched = set()
        self.count = 0

    def edit(self):
        self.count += 1
        self.random.choice([self.add] * 4 + [self.move, self.remove, self.change] * 2 + [self.other] * 3)()

    def pick(self, candidates):
        return self.random.choice(candidates) if candidates else None

    def own(self, kind=rows.Row):
        return self.truck.rows(kind, module=self.truck.root)

    def place(self, row):
        siblings = [each for each in self.own(type(row)) if each is not row and type(each) is type(row)]
        side = self.random.choice(["before", "after", None])
        return {side: self.pick(siblings)} if side and siblings else {}

    def target(self, space):
        if space in ("node", "spawned", "forset"):
            generated = [node for wheel in self.own(rows.AnyWheel) for node in wheel.nodes[::5]]
            return self.pick(self.own(rows.Node) + self.own(rows.Cinecam) + generated)
        kinds = {"flare": rows.AnyFlare, "axle": rows.Axle, "wheel": rows.AnyWheel, "camera": rows.Cinecam}
        return self.pick(self.own(kinds.get(space, (rows.Turbojet, rows.Pistonprop, rows.Turboprop))))

    def retarget(self, row):
        """Point a row's references at random things. Return False if there is nothing to point at."""
        changes = {}
        for name, refers, several in schema_of(type(row)).references:
            if (old := getattr(row, name)) is None:
                continue
            generates = isinstance(row, rows.AnyWheel | rows.Cinecam)
            new = [
                self.pick(self.own(rows.Node)) if generates else self.target(refers.space)
                for _ in (old if several else [old])
            ]
            if None in new:
                return False
            changes[name] = tuple(new) if several else new[0]
        for name, value in changes.items():
            setattr(row, name, value)
        return True

    def add(self):
        numbered = [row for row in SAMPLES if isinstance(row, rows.Node | rows.AnyWheel | rows.AnyFlare)]
        row = self.pick(self.pick([SAMPLES, SAMPLES, numbered])).copy()
        if isinstance(row, rows.SectionConfig) or not self.retarget(row):
            return
        if isinstance(row, rows.NamedNode):
            row.name = self.random.choice(["n", "strut", "9"]) + str(self.count)
        if isinstance(row, rows.Minimass):
            row.mass = 12
        if row.OWNER:
            row.owner = self.pick(self.own(row.OWNER))
            if row.owner is None:
                return
        module = self.pick(list(self.truck.modules.values()))
        into_module = module and not row.OWNER and self.random.random() < 0.2
        self.truck.add(row, **({"module": module} if into_module else self.place(row)))

    def move(self):
        row = self.pick(self.own(self.pick([rows.Row, rows.Node, rows.AnyFlare, rows.Member, rows.Axle])))
        if row is not None:
            self.truck.move(row, **self.place(row))
            if row.OWNER:
                self.touched.add(row)

    def remove(self):
        row = self.pick(self.truck.rows())
        if isinstance(row, rows.Minimass):
            return
        try:
            self.truck.remove(row)
        except InUseError as error:
            assert error.users
            if len(error.users) < 8:
                self.cascade(lambda: self.truck.remove(row, cascade=True))

    def cascade(self, removal):
        kinds = rows.Forset, rows.LockGroup, rows.RailGroup, rows.CollisionBox, rows.SlideNode
        self.touched.update(self.truck.rows(kinds))
        removal()

    def change(self):
        row = self.pick(self.own())
        self.touched.add(row)
        self.retarget(row)
        if isinstance(row, rows.AnyWheel):
            row.rays += 1
        elif isinstance(row, rows.Node):
            row.position = (self.random.random(), 1, -2.5e-7)
        elif isinstance(row, rows.Beam):
            row.options = self.random.choice(["", "i", "sr"])
        elif isinstance(row, rows.Shock):
            row.spring *= 1.1
        if not row.INLINE and not isinstance(row, rows.Description):
            row.groups = self.random.choice([(), ("frame",), ("new", "crane")])
        if fitting := [preset for preset in PRESETS if preset.KIND in row.uses]:
            row.use(self.pick(fitting))

    def other(self):
        truck, name = self.truck, f"name{self.count}"
        module, group = self.pick(list(truck.modules.values())), self.pick(truck.groups)
        preset = self.pick(truck.presets())
        match self.random.randrange(8):
            case 0 | 1:
                self.touched.update(truck.users(preset))
                truck.replace_preset(
                    preset, self.pick([each for each in PRESETS if each.KIND == preset.KIND])
                )
            case 2 if len(truck.users(preset)) < 4 and preset.KIND in ("beam", "inertia", "detacher"):
                self.cascade(lambda: truck.remove_preset(preset, cascade=True))
            case 3 if group:
                self.touched.update(truck.rows(group=group))
                truck.rename_group(group, name)
            case 4 if group == "crane":
                self.cascade(lambda: truck.remove_group(group, cascade=True))
            case 5 if module:
                self.touched.update(truck.rows(rows.SectionConfig))
                truck.rename_module(module, name)
            case 6 if module:
                self.cascade(lambda: truck.remove_module(module, cascade=True))
            case 7:
                module = truck.add_module(name)
                with suppress(IndexError):
                    truck.move(self.own(rows.Beam)[0], module=module)


def check_edits(seed, path):
    path.write_bytes(SORTABLE if seed % 2 else EVERYTHING.read_bytes())
    truck = Truck.load(path)
    editor = Editor(truck, seed)
    original = {row: state(row) for row in truck.rows()}
    for _ in range(2):
        for _ in range(20):
            editor.edit()
        wanted = {row: state(row) for row in truck.rows()}
        truck.save(format=editor.random.random() < 0.2)

        reloaded = Truck.load(path)
        same = dict(zip(reloaded.rows(), truck.rows(), strict=True))
        assert {same[row]: state(row, same.get) for row in reloaded.rows()} == wanted
        for new, old in same.items():
            assert [module.name for module in new.modules] == [module.name for module in old.modules]
            assert old in editor.touched or old not in original or state(new, same.get) == original[old]
        assert reloaded.modules.keys() == truck.modules.keys()
        assert truck.to_bytes() == path.read_bytes()


@pytest.mark.parametrize("seed", range(40))
def test_after_random_edits_every_reference_and_every_untouched_row_is_the_same(seed, tmp_path):
    check_edits(seed, tmp_path / "edited.truck")


def damaged(seed):
    chance = random.Random(seed)
    lines = SORTABLE.splitlines(keepends=True)
    for _ in range(chance.choice([1, 2, 4, 12])):
        at, other = chance.randrange(len(lines)), chance.choice(lines)
        cut = chance.randrange(len(lines[at]) + 1)
        scrap = chance.choice(
            [b",", b" ", b";", b" ;r 1", b"-", b"9", b"\xff", b"\n", b"\r\n", b"1e99", b"//"]
        )
        lines[at : at + 1] = chance.choice(
            [[], [other, lines[at]], [lines[at][:cut] + b"\n"], [lines[at][:cut] + scrap + lines[at][cut:]]]
        )
    return b"".join(lines)


def check_damaged(data):
    truck = Truck.from_bytes(data)
    assert truck.to_bytes() == data
    formatted = truck.formatted()
    assert Truck.from_bytes(formatted).formatted() == formatted
    for module in [None, *(name for name in truck.modules if name.isascii())]:
        assert vehicle(formatted, module) == vehicle(data, module)


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_file_saves_unchanged_and_formats_to_the_same_vehicle(seed):
    check_damaged(damaged(seed))
