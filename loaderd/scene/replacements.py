"""Says which added record replaces which removed one.

An unnamed record's id is a hash of its content, so any edit gives it another. A running game needs the pair,
to keep a train on its track or a switch as it was set. The files do not say, so the pairs are inferred:
each heuristic pairs what the earlier ones have left, within one kind.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import product
from math import dist
from typing import Any, NamedTuple

from msgspec.msgpack import decode

from loaderd.scene.records import Vector, pack

Map = Mapping[str, Any]

MAX_MOVE = 8.0  # metres between two points that may be the same one, moved
# Only so many records of a grid cell, or with one value, are compared. This keeps the time near linear.
MAX_COMPARED = 16
# Records without a position are slow to compare, so more than this many are not paired.
MAX_WITHOUT_POSITION = 1000


class Candidate(NamedTuple):
    ends: tuple[Vector, ...]  # two for a track or a wire, one for a point, and none for the rest
    id: str
    record: Map


Pair = tuple[Candidate, Candidate]


def replacements(removed: Iterable[Map], added: Iterable[Map]) -> dict[str, str]:
    """Return new ids by old ones, each at most once. The order of the arguments' items does not matter."""
    old_kinds, new_kinds = _by_kind(removed), _by_kind(added)
    found: dict[str, str] = {}
    for kind in sorted(old_kinds.keys() & new_kinds.keys()):
        old, new = old_kinds[kind], new_kinds[kind]
        for heuristic in (_same_name, _same_place, _same_but_moved, _nearby, _mostly_equal):
            taken: set[str] = set()
            for before, after in heuristic(old, new) if old and new else ():
                if before.id not in found and after.id not in taken:
                    found[before.id] = after.id
                    taken.add(after.id)
            old = [each for each in old if each.id not in found]
            new = [each for each in new if each.id not in taken]
    return found


def packed_replacements(removed: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """The same for packed records by id. Only the kinds that have both lost and gained one are unpacked."""
    old, new = (
        {id: id.partition(":")[0].partition("#")[0] for id in records} for records in (removed, added)
    )
    kinds = set(old.values()).intersection(new.values())
    return replacements(
        (decode(removed[id]) for id, kind in old.items() if kind in kinds),
        (decode(added[id]) for id, kind in new.items() if kind in kinds),
    )


def _by_kind(records: Iterable[Map]) -> dict[str, list[Candidate]]:
    """Sort by place, so that records that were moved together stay in the same order."""
    kinds = defaultdict(list)
    for record in records:
        line = (record.get("paths") or [record])[0]
        points = [line.get("start"), line.get("end")] if "position" not in line else [line["position"]]
        ends = tuple(tuple(each) for each in points if isinstance(each, list | tuple) and len(each) == 3)
        kinds[record["kind"]].append(Candidate(ends, record["id"], record))
    return {kind: sorted(candidates, key=lambda each: each[:2]) for kind, candidates in kinds.items()}


def _same_name(old: list[Candidate], new: list[Candidate]) -> Iterator[Pair]:
    return _with_equal_keys(old, new, lambda each: each.record.get("name"))


def _same_place(old: list[Candidate], new: list[Candidate]) -> Iterator[Pair]:
    return _with_equal_keys(old, new, lambda each: tuple(sorted(each.ends)) or None)


def _same_but_moved(old: list[Candidate], new: list[Candidate]) -> Iterator[Pair]:
    def key(candidate: Candidate) -> Hashable:
        if not candidate.ends:
            return None
        span = [round(b - a, 3) + 0.0 for a, b in zip(candidate.ends[0], candidate.ends[-1], strict=True)]
        plain = [
            value for key, value in candidate.record.items() if key != "id" and isinstance(value, str | float)
        ]
        return pack([span, plain])

    return _with_equal_keys(old, new, key)


def _with_equal_keys(
    old: list[Candidate], new: list[Candidate], key: Callable[[Candidate], Hashable]
) -> Iterator[Pair]:
    """Pair the records that have the same key, in order, if there are as many old as new."""
    groups: defaultdict[Hashable, tuple[list[Candidate], list[Candidate]]] = defaultdict(lambda: ([], []))
    for side, candidates in enumerate((old, new)):
        for candidate in candidates:
            groups[key(candidate)][side].append(candidate)
    groups.pop(None, None)
    for before, after in groups.values():
        if len(before) == len(after):
            yield from zip(before, after, strict=True)


def _nearby(old: list[Candidate], new: list[Candidate]) -> Iterator[Pair]:
    """Pair records, nearest first, that have an end nearby and have moved less than their length."""
    cells = defaultdict(list)
    for candidate in new:
        for x, _, z in candidate.ends:
            cells[x // MAX_MOVE, z // MAX_MOVE].append(candidate)
    scored = []
    for before in old:
        near = {
            after.id: after
            for (x, _, z), across, along in product(before.ends, (-1, 0, 1), (-1, 0, 1))
            for after in cells.get((x // MAX_MOVE + across, z // MAX_MOVE + along), [])[:MAX_COMPARED]
        }
        for after in near.values():
            moved = min(sum(map(dist, before.ends, ends)) for ends in (after.ends, after.ends[::-1]))
            if moved < max(MAX_MOVE, *(dist(each.ends[0], each.ends[-1]) for each in (before, after))):
                scored.append((moved, before, after))
    return _best_first(scored)


def _mostly_equal(old: list[Candidate], new: list[Candidate]) -> Iterator[Pair]:
    """Pair records without a position that share a rare value and at least half of their fields."""
    if len(old) + len(new) > MAX_WITHOUT_POSITION:
        return iter(())
    having = defaultdict(list)
    for candidate in new:
        for field in _fields(candidate):
            having[field].append(candidate)
    scored = []
    for before in old:
        groups = (having.get(field, []) for field in _fields(before))
        for after in {
            each.id: each for group in groups if len(group) <= MAX_COMPARED for each in group
        }.values():
            differing = sum(value != after.record.get(key) for key, value in before.record.items()) - 1
            if 2 * differing <= len(before.record) - 1:
                scored.append((float(differing), before, after))
    return _best_first(scored)


def _fields(candidate: Candidate) -> list[bytes]:
    return [] if candidate.ends else [pack(field) for field in candidate.record.items()]


def _best_first(scored: list[tuple[float, Candidate, Candidate]]) -> Iterator[Pair]:
    scored.sort(key=lambda each: (each[0], each[1].id, each[2].id))
    return ((before, after) for _, before, after in scored)
