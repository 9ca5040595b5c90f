"""Links a service: its path, its consist, and the train that they make."""

from dataclasses import dataclass
from pathlib import Path

from loaderd.formats.msts.consists import ConsistCar, place_train, read_consist
from loaderd.formats.msts.fields import SPEED
from loaderd.formats.msts.paths import LinkedPath, link_path
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import Service
from loaderd.formats.msts.stf import Block
from loaderd.scene.errors import path_text
from loaderd.track.graph import TrackGraph
from loaderd.track.train import Train


@dataclass(frozen=True)
class LinkedService:
    """A linked service. Its vehicles have no ids yet."""

    service: Service
    path: LinkedPath | None
    members: list[ConsistCar]
    train: Train | None


def find_service(reader: StfReader, route: Path, given: Block) -> tuple[Path, Block] | None:
    """Return the file that a block of an activity names, and the service in it."""
    file = reader.referenced("service", given, route, "SERVICES/{}.srv")
    if file and (root := reader.read(file)):
        with reader.recovering("the file is not used"):
            return file, reader.merged(root, "Service_Definition")
    return None


def link_service(
    reader: StfReader, graph: TrackGraph, route: Path, file: Path, block: Block
) -> LinkedService:
    installation = route.parent.parent
    consist = linked_path = train = None
    with reader.recovering("the train is not placed"):
        path = reader.referenced("path", reader.child(block, "PathID"), route, "PATHS/{}.pat")
        linked_path = link_path(reader, graph, path)
    with reader.recovering("the train has no vehicles"):
        given = reader.child(block, "Train_Config")
        consist = reader.referenced("consist", given, installation, "TRAINS/CONSISTS/{}.con")
    members = read_consist(reader, installation, consist)
    timetable = block.find("timetable")
    service = Service(
        id=f"trainset:{path_text(file.stem)}",
        name=path_text(file.stem),
        title=block.text("name"),
        consist=path_text(consist.stem) if consist else None,
        path=linked_path.record.id if linked_path else None,
        efficiency=reader.optional(block.find("efficiency")),
        starting_speed=reader.optional(timetable and timetable.find("startingspeed"), SPEED),
    )
    if linked_path and linked_path.start and (train := place_train(reader, linked_path.start, members)):
        service.front, service.rear = train.front.record(), train.rear.record()
    return LinkedService(service, linked_path, members, train)
