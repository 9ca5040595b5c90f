"""Reads a consist and its vehicles, and places them at the start of a path."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from loaderd.formats.msts.fields import DISTANCE, MASS, BadBlock, in_tile
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import RailVehicle
from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import Place, quoted
from loaderd.scene.errors import path_text
from loaderd.track.graph import ways_from
from loaderd.track.train import Train, car_of, placed
from loaderd.track.traveller import Traveller

CARS = {"engine": "EngineData", "wagon": "WagonData", "ortseot": "EOTData"}
# The folder under TRAINS and the suffix of a vehicle's file, by the keyword that names it.
VEHICLE_PATHS = {
    "enginedata": ("TRAINSET", "eng"),
    "eotdata": ("ORTS_EOT", "eot"),
    "wagondata": ("TRAINSET", "wag"),
}
BOGIE_SPACING = 0.65  # of a car's length
LIFT = 0.275  # metres from the track's points up to a car's origin
DEFAULT_LENGTH = 40.0
MIN_MASS = 0.1


@dataclass
class ConsistCar:
    vehicle: RailVehicle
    place: Place


@dataclass(frozen=True)
class VehicleFile:
    """What a vehicle's file says."""

    vehicle: RailVehicle
    gaps: tuple[float, ...]  # of the rear coupler, and of the front one if it differs


def read_consist(reader: StfReader, installation: Path, file: Path | None) -> list[ConsistCar]:
    """Return the cars, front first. One whose file cannot be used has no length."""
    train = reader.read(file, "Train", "TrainCfg")
    return read_cars(reader, installation, train) if train else []


def read_cars(reader: StfReader, installation: Path, train: Block) -> list[ConsistCar]:
    """Return the cars of a `TrainCfg`, which a consist or an activity holds."""
    reader.expect(train, CARS)
    if not train.values and train.children and train.children[0].key in CARS:
        message = f"{train.name} has no name, so Open Rails would take its first car for one, and lose it"
        reader.diagnostics.warning("bad-value", train.place, message)
    if not (cars := train.all(*CARS)):
        reader.diagnostics.error("bad-block", train.place, f"{train.name} has no Engine or Wagon")
    members = []
    known: dict[Path, VehicleFile | None] = {}
    for car in cars:
        with reader.recovering("the car is left out"):
            data = (car.all(*VEHICLE_PATHS) or [reader.child(car, CARS[car.key])])[-1]
            name, folder = reader.word(data, 0), reader.word(data, 1)
            vehicle = RailVehicle(
                name=name, folder=folder, engine=data.key == "enginedata", lift=LIFT, nose=-1
            )
            subfolder, suffix = VEHICLE_PATHS[data.key]
            written = f"TRAINS/{subfolder}/{folder}/{name}.{suffix}"
            path = reader.find(f"vehicle {quoted(name)}", data.place, installation, written)
            path = path and (reader.open_rails_version(path) or path)
            if path and path not in known:
                known[path] = read_vehicle_file(
                    reader, path, structs.replace(vehicle, file=_relative(path, installation))
                )
            flipped = car.find("flip") is not None
            if vehicle_file := path and known[path]:
                gap = vehicle_file.gaps[-1 if flipped else 0]
                vehicle = structs.replace(vehicle_file.vehicle, name=name, folder=folder, gap=gap)
            vehicle.flipped, vehicle.uid = flipped, reader.optional_integer(car.find("uid"))
            members.append(ConsistCar(vehicle, car.place))
    return members


def _relative(path: Path, installation: Path) -> str:
    return path_text(path.relative_to(installation) if path.is_relative_to(installation) else path)


def read_vehicle_file(reader: StfReader, path: Path, vehicle: RailVehicle) -> VehicleFile | None:
    """A file may have several `Wagon` blocks, the later ones changing what an include gave."""
    root = reader.read(path)
    if not root:
        return None
    with reader.recovering("the vehicle is not placed"):
        wagon = reader.merged(root, "Wagon")
        length = DEFAULT_LENGTH
        if size := wagon.find("size"):
            vehicle.width, vehicle.height, length = (
                reader.number(size, index, DISTANCE) for index in range(3)
            )
            if not reader.length(size, length):
                raise BadBlock(size, f"{size.name} gives no length")
            if len(size.values) > 3:
                message = (
                    f"{quoted(size.values[3])} after the length is ignored; a unit must touch its number"
                )
                reader.diagnostics.warning("bad-value", size.place, message)
        else:
            message = f"{wagon.name} has no Size, so it is {DEFAULT_LENGTH:g} m long, as in Open Rails"
            reader.diagnostics.warning("default-length", wagon.place, message)
        vehicle.length, vehicle.bogie_spacing = length, BOGIE_SPACING * length
        vehicle.vehicle_type, vehicle.shape = wagon.text("type"), wagon.text("wagonshape")
        mass = reader.optional(wagon.find("mass"), MASS)
        vehicle.mass = None if mass is None else max(mass, MIN_MASS)
        return VehicleFile(vehicle, _gaps(reader, wagon.all("coupling")))
    return None


def _gaps(reader: StfReader, couplings: list[Block]) -> tuple[float, ...]:
    """A third and a fourth coupling, as a file adds to the one that it includes, replace the first two."""
    if len(couplings) <= 2:
        return tuple(_gap(reader, coupling) for coupling in couplings) or (0.0,)
    # The game writes the third over the second, and so keeps the second's gap if the third has none.
    rear = couplings[2] if couplings[2].find("spring", "r0") else couplings[1]
    return _gap(reader, rear), _gap(reader, couplings[3]) if len(couplings) > 3 else 0.0


def _gap(reader: StfReader, coupling: Block) -> float:
    rest = coupling.find("spring", "r0")
    gap = reader.optional(rest, DISTANCE) or 0.0
    if rest:
        reader.length(rest, abs(gap))
    return gap


def place_train(reader: StfReader, rear: Traveller, members: list[ConsistCar]) -> Train | None:
    """Lay the cars ahead from `rear`, and give each its pose. One without a length takes no room."""
    present = [member for member in members if member.vehicle.length is not None]
    if not present:
        return None
    train = Train(rear, (car_of(member.vehicle) for member in present))
    end = train.front.position
    for member, pose in zip(present, train.poses, strict=True):
        member.vehicle = placed(member.vehicle, pose)
        if pose is None:
            name = quoted(member.vehicle.name or "")
            message = f"{name} is not placed: the train runs off the end of the track, in {in_tile(end)}"
            reader.diagnostics.error("vehicle-off-track", member.place, message, end)
    if train.front_overhang and all(train.poses):
        message = (
            f"the train reaches {train.front_overhang:.2f} m past the end of the track, in {in_tile(end)}"
        )
        reader.diagnostics.warning("train-overhangs", present[0].place, message, end)
    return train


def tracks_under(train: Train) -> set[str]:
    """Return the ids of the tracks and junctions between a train's ends."""
    rear, graph = train.rear, train.rear.graph
    length = graph.tracks[rear.track].paths[rear.path].length
    left = train.length + (rear.distance if rear.direction > 0 else length - rear.distance)
    covered = set()
    for track, path, _ in ways_from(graph, (rear.track, rear.path, rear.direction)):
        if left <= 0:
            break
        covered.add(track)
        left -= graph.tracks[track].paths[path].length
    return covered
