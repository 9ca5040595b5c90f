"""Gathers vehicles into trainsets."""

from dataclasses import dataclass, field

from loaderd.formats.maszyna.grammar.context import Step
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.records import Ordinals, content_id


@dataclass
class Consist:
    """A trainset with its vehicles, front first, or with no trainset one lone vehicle."""

    trainset: Step | None
    vehicles: list[Step] = field(default_factory=list)
    assignments: dict[str, str] = field(default_factory=dict)


def gather_trains(tables: Tables, diagnostics: Diagnostics) -> list[Consist]:
    """Give each trainset its vehicles and its id, and return all that is to be placed."""
    consists = _consists(tables, diagnostics)
    trainsets, ordinals = tables["trainset"], Ordinals()
    for consist in consists:
        if step := consist.trainset:
            if not consist.vehicles:
                diagnostics.error("empty-trainset", tables.place(step), "this trainset has no vehicle")
            if not consist.vehicles or tables.record(step).track_name is None:
                trainsets.unsent.add(step.position)
            vehicles = tuple(tables["dynamic"].id_at(vehicle.position) for vehicle in consist.vehicles)
            trainsets.amend(step.position, id="", vehicles=vehicles, assignments=consist.assignments)
            trainsets.rename(step.position, ordinals.unique(content_id(tables.record(step))))
    return [consist for consist in consists if consist.vehicles]


def _consists(tables: Tables, diagnostics: Diagnostics) -> list[Consist]:
    consists: list[Consist] = []
    open_one: Consist | None = None
    initialised = False

    def report_unclosed(before: str) -> None:
        if open_one and open_one.trainset:
            message = f"this trainset has no endtrainset before {before}"
            diagnostics.error("unclosed-trainset", tables.place(open_one.trainset), message)

    for step in tables.steps:
        match step.kind:
            case "trainset":
                report_unclosed("the next trainset")
                consists.append(open_one := Consist(step))
            case "dynamic" if open_one:
                open_one.vehicles.append(step)
            case "dynamic":
                consists.append(Consist(None, [step]))
            case "assignment" if open_one:
                for language, text in tables.record(step).texts:
                    open_one.assignments.setdefault(language, text)
            case "assignment":
                diagnostics.warning(
                    "stray-assignment", tables.place(step), "this assignment is in no trainset"
                )
            case "endtrainset":
                if not open_one:
                    diagnostics.error(
                        "unmatched-end", tables.place(step), "this endtrainset has nothing to close"
                    )
                open_one = None
            case "firstinit" if not initialised:
                initialised = True
                for consist in consists:
                    message = "this train comes before FirstInit, so the game places it on unjoined tracks"
                    first = consist.trainset or consist.vehicles[0]
                    diagnostics.warning("train-before-firstinit", tables.place(first), message)
    report_unclosed("the end of the scenery")
    return consists
