"""Gathers vehicles into trainsets."""

from dataclasses import dataclass, field

from loaderd.formats.maszyna.batches import Step
from loaderd.formats.maszyna.grammar.directives import FirstInit
from loaderd.formats.maszyna.grammar.vehicles import Assignment, EndTrainset, SceneryTrainset, Vehicle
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
                diagnostics.error("empty-trainset", step.definition.place, "this trainset has no vehicle")
            record = step.definition.record
            if not consist.vehicles or (isinstance(record, SceneryTrainset) and record.track_name is None):
                trainsets.unsent.add(step.position)
            vehicles = tuple(tables["dynamic"].records[vehicle.position].id for vehicle in consist.vehicles)
            trainsets.amend(step.position, id="", vehicles=vehicles, assignments=consist.assignments)
            trainsets.amend(step.position, id=ordinals.unique(content_id(trainsets.records[step.position])))
    return [consist for consist in consists if consist.vehicles]


def _consists(tables: Tables, diagnostics: Diagnostics) -> list[Consist]:
    consists: list[Consist] = []
    open_one: Consist | None = None
    initialised = False
    for step in tables.steps:
        place = step.definition.place
        match step.definition.record:
            case SceneryTrainset():
                _report_unclosed(open_one, "the next trainset", diagnostics)
                consists.append(open_one := Consist(step))
            case Vehicle() if open_one:
                open_one.vehicles.append(step)
            case Vehicle():
                consists.append(Consist(None, [step]))
            case Assignment(texts=texts) if open_one:
                open_one.assignments.update(texts)
            case Assignment():
                diagnostics.warning("stray-assignment", place, "this assignment is in no trainset")
            case EndTrainset():
                if not open_one:
                    diagnostics.error("unmatched-end", place, "this endtrainset has nothing to close")
                open_one = None
            case FirstInit() if not initialised:
                initialised = True
                for consist in consists:
                    message = "this train comes before FirstInit, so the game places it on unjoined tracks"
                    first = consist.trainset or consist.vehicles[0]
                    diagnostics.warning("train-before-firstinit", first.definition.place, message)
    _report_unclosed(open_one, "the end of the scenery", diagnostics)
    return consists


def _report_unclosed(consist: Consist | None, before: str, diagnostics: Diagnostics) -> None:
    if consist and consist.trainset:
        message = f"this trainset has no endtrainset before {before}"
        diagnostics.error("unclosed-trainset", consist.trainset.definition.place, message)
