"""A MaSzyna scenery's logic: events, launchers, memory cells and isolated sections.

Records are looked up by id when they are needed, so an edit takes effect with nothing to rebuild.
"""

import heapq
import itertools
import operator
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import dist, inf
from typing import Any

from loaderd.client import Update
from loaderd.track import TrackGraph

Record = Mapping[str, Any]
Hook = tuple[str, str]  # a record's id, and what happens to it
Cell = list[Any]  # a text and two numbers

EVENTS_PER_STEP = 200  # Events that queue each other without a delay must not stop the game.
LAUNCHER_INTERVAL = 0.25
LAUNCHERS: Hook = "", "launcher"
OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


class Logic:
    def __init__(self, records: Mapping[str, Record], graph: TrackGraph, seed: int) -> None:
        self.time = 0.0  # seconds of play
        self.lights: defaultdict[str, dict[int, float]] = defaultdict(dict)  # by model and light, once set
        self.hidden: set[str] = set()  # names of models
        self.changed_models: set[str] = set()  # The renderer reads and clears it.
        self._records = records
        self._graph = graph
        self._random = random.Random(seed)
        self._midnight = -10.5 * 3600  # The game starts at 10:30 unless the scenery says otherwise.
        self._cells: dict[str, Cell] = {}
        self._queue: list[tuple[float, int, str]] = []
        self._queued: set[str] = set()
        self._order = itertools.count()
        self._blocked_switches: dict[str, int] = {}
        self._busy: Counter[str] = Counter()  # how many of each section's tracks are occupied
        self._launched: dict[str, float] = {}
        self._launchers_checked = -inf
        self._hooked: defaultdict[Hook, dict[str, None]] = defaultdict(dict)  # ids, in order
        self._hooks: dict[str, list[Hook]] = {}
        for record in records.values():
            self._bind(record)

    @property
    def clock(self) -> tuple[int, int]:
        return divmod(int(self.time - self._midnight) // 60 % (24 * 60), 60)

    def apply(self, update: Update) -> None:
        """Apply an edit. A record that is sent again loses its state, and all others keep theirs."""
        for id in (*update.removed_records, *(record["id"] for record in update.records)):
            self._cells.pop(id, None)
            for hook in self._hooks.pop(id, ()):
                self._hooked[hook].pop(id, None)
        for record in update.records:
            self._bind(record)

    def _bind(self, record: Record) -> None:
        hooks = []
        match record["kind"]:
            case "event":
                if trigger := record["trigger"]:
                    hooks.append((trigger["record"], trigger["on"]))
                if record["chained_to"]:
                    hooks.append((record["chained_to"], "run"))
                if record["queued"]:
                    self.fire(record["id"])
            case "isolated":
                hooks = [(track, "section") for track in record["tracks"]]
            case "eventlauncher":
                hooks = [LAUNCHERS]
            case "time" if not record["superseded"]:
                self._midnight = -(record["hour"] * 60 + record["minute"]) * 60
            case "activity":
                self._midnight = -(record["start_time"] or 0)
        if hooks:
            self._hooks[record["id"]] = hooks
            for hook in hooks:
                self._hooked[hook][record["id"]] = None

    # What trains and the player do

    def trigger(self, id: str, on: str) -> None:
        """Fire what a track lists for `on`, and the events that are named like `track:event1`."""
        listed = self._records.get(id, {}).get("events", ())
        for event in (
            *(each["event"] for each in listed if each["on"] == on),
            *self._hooked.get((id, on), ()),
        ):
            self.fire(event)

    def occupy(self, track: str, change: int) -> None:
        """Count a train onto a track (1) or off it (-1)."""
        for section in self._sections_of(track):
            self._set_busy(section, self._busy[section] + change)

    def recount(self, occupied: Iterable[str]) -> None:
        """Count the occupied tracks of every section anew, at the start and after an edit."""
        busy = Counter(section for track in occupied for section in self._sections_of(track))
        for section in busy | self._busy:
            self._set_busy(section, busy[section])

    def press(self, key: str, shift: bool, position: Sequence[float]) -> None:
        for launcher in self._launchers_near(position):
            if str(launcher["key"]).lower() == key or launcher["key"] == ord(key.upper()):
                self._launch(launcher, "event2" if shift else "event1")

    def advance(self, seconds: float, position: Sequence[float]) -> None:
        self.time += seconds
        if self.time >= self._launchers_checked + LAUNCHER_INTERVAL:
            self._launchers_checked = self.time
            for launcher in filter(self._is_due, self._launchers_near(position)):
                self._launch(launcher, "event1")
        for _ in range(EVENTS_PER_STEP):
            if not self._queue or self._queue[0][0] > self.time:
                break
            self._queued.remove(id := heapq.heappop(self._queue)[2])
            if event := self._records.get(id):
                self._run(event)
        for track, state in list(self._blocked_switches.items()):
            self._throw(track, state)

    # Sections and launchers

    def _sections_of(self, track: str) -> list[str]:
        """An area is a section that has others as its children."""
        sections = list(self._hooked.get((track, "section"), ()))
        for section in sections:
            if (parent := self._records[section]["parent"]) in self._records and parent not in sections:
                sections.append(parent)
        return sections

    def _set_busy(self, section: str, count: int) -> None:
        was_busy, self._busy[section] = self._busy[section] > 0, count
        if cell := self.cell(section.replace("isolated:", "memcell:", 1)):
            if count > 0:
                cell[2] = float(int(cell[2]) | 1)
            elif was_busy:
                cell[2] = float(int(cell[2]) & ~0xFF)
        if was_busy != (count > 0):
            for on in ("dec", "free") if was_busy else ("inc", "busy"):
                self.trigger(section, on)

    def _launchers_near(self, position: Sequence[float]) -> Iterator[Record]:
        for launcher in map(self._records.__getitem__, self._hooked[LAUNCHERS]):
            if launcher["radius"] < 0 or dist(launcher["position"], position) <= launcher["radius"]:
                yield launcher

    def _is_due(self, launcher: Record) -> bool:
        since = self.time - self._launched.get(launcher["id"], -inf)
        if launcher["once"]:
            return since == inf
        if launcher["clock"]:
            return tuple(launcher["clock"]) == self.clock and since > 60
        return bool(launcher["period"] and since >= launcher["period"])

    def _launch(self, launcher: Record, which: str) -> None:
        condition = launcher["condition"]
        if condition and (cell := self.cell(condition["cell"])):
            wanted = zip(cell, (condition["text"], *condition["values"]), strict=True)
            if not all(value is None or _passes(held, "==", value) for held, value in wanted):
                return
        self._launched[launcher["id"]] = self.time
        self.fire(launcher[which])

    # Events

    def cell(self, id: str | None) -> Cell | None:
        if id is None or id not in self._records:
            return None
        return self._cells.setdefault(id, [self._records[id]["text"], *self._records[id]["values"]])

    def fire(self, id: str | None) -> None:
        """Queue an event, unless it is waiting already."""
        if id and id not in self._queued and (event := self._records.get(id)) and event["enabled"]:
            delay = abs(event["delay"]) + self._random.uniform(0, event["random_delay"])
            heapq.heappush(self._queue, (self.time + delay, next(self._order), id))
            self._queued.add(id)

    def _run(self, event: Record) -> None:
        passes = self._holds(event["condition"])
        targets = [id for id in event["target_ids"] if id in self._records] if passes else []
        match event["event_type"]:
            case "multiple":
                for child in event["events" if passes else "else_events"]:
                    self.fire(child)
            case "updatevalues" | "addvalues" as kind:
                self._write(targets, [event["text"], *event["values"]], add=kind == "addvalues")
            case "copyvalues" if source := self.cell(event["source"]):
                self._write(
                    targets, [each if event["mask"] >> bit & 1 else None for bit, each in enumerate(source)]
                )
            case "switch":
                for track in targets:
                    self._throw(track, event["state"] & 1)
            case "lights":
                for name in event["targets"]:
                    self.lights[name] |= {n: state for n, state in enumerate(event["lights"]) if state != -1}
                self.changed_models.update(event["targets"])
            case "visible":
                names = set(event["targets"])
                self.hidden = self.hidden - names if event["visible"] else self.hidden | names
                self.changed_models |= names
        for duplicate in self._hooked.get((event["id"], "run"), ()):
            self.fire(duplicate)

    def _write(self, targets: list[str], values: Cell, *, add: bool = False) -> None:
        for cell in filter(None, map(self.cell, targets)):
            for index, value in enumerate(values):
                if value is not None:
                    cell[index] = cell[index] + value if add else value

    def _throw(self, track: str, state: int) -> None:
        """A switch under a train moves once the train has left it."""
        self._blocked_switches.pop(track, None)
        is_switch = track in self._graph.tracks and self._graph.switch_state(track) is not None
        if is_switch and not self._graph.throw_switch(track, state):
            self._blocked_switches[track] = state

    def _holds(self, condition: Record | None) -> bool:
        if not condition:
            return True
        occupied = [self._graph.is_occupied(id) for id in condition["tracks"] if id in self._graph.tracks]
        if (condition["track_occupied"] and not all(occupied)) or (condition["track_free"] and any(occupied)):
            return False
        if condition["probability"] is not None and self._random.random() >= condition["probability"]:
            return False
        cells = filter(None, map(self.cell, condition["cells"]))
        return not condition["compare"] or all(_compares(cell, condition["compare"]) for cell in cells)


def _compares(cell: Cell, compare: Record) -> bool:
    tests = zip(cell, (compare["text"], compare["value1"], compare["value2"]), strict=True)
    results = [_passes(held, test["operator"], test["value"]) for held, test in tests if test]
    return {"all": all(results), "any": any(results), "none": not any(results)}[compare["mode"]]


def _passes(held: Any, comparison: str, value: Any) -> bool:
    if isinstance(value, str) and "*" in value:
        value = value[: value.index("*")]
        held = held[: len(value)]
    return bool(OPERATORS[comparison](held, value))
