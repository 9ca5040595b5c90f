"""A synthetic MaSzyna scenery whose cost is its railway: a signalled network in many small files.

Scale 1 is 12 MB in 1,801 files, with 24,000 tracks, their wires and 50,400 events. `network.scn` includes two
files for each station: `stations/N/yard.scm` has its tracks, wires and trees, and `stations/N/logic.ctr` its
signals and routes. Every tenth station has a random set, so a load without a seed always draws.
"""

from benchmarks.worlds.scenery import START, TRACK_LENGTH, Scenery
from benchmarks.worlds.templates import ASPECT, ASPECT_SPEEDS, SIGNAL

STATIONS, SIGNAL_TEMPLATES, TREE_TEMPLATES = 400, 800, 200  # at scale 1
TRACKS, SIGNALS, ROUTES, TREES = 60, 6, 30, 150  # in each station
NAMED_EVERY = 5  # tracks
ABREAST = 100  # stations, so that ten times the network still lies within the game's region
WIDTH, LENGTH = 300, round(TRACKS * TRACK_LENGTH)  # of a station, in metres
GAP = 100  # metres between one row of stations and the next


class Network(Scenery):
    def generate(self) -> None:
        self.signal_templates = self.scaled(SIGNAL_TEMPLATES)
        self.tree_templates = self.scaled(TREE_TEMPLATES)
        self.templates()
        for station in range(self.scaled(STATIONS, least=2)):
            row, column = divmod(station, ABREAST)
            x, z = round(START[0]) + column * WIDTH, round(START[1]) + row * (LENGTH + GAP)
            self.write(f"stations/{station}/yard.scm", self.railway(station, x, z) + self.trees(x, z))
            self.write(f"stations/{station}/logic.ctr", self.logic(station, x, z))
        camera = f"camera {START[0]} 5 {START[1]} 0 0 0 endcamera"
        includes = [f"include {name} end" for name in self.includes]
        self.write("network.scn", [camera, *includes, "FirstInit"], False)

    def templates(self) -> None:
        aspects = [
            ASPECT.format(n=n, a=n % 2, b=1 - n % 2, speed=speed)
            for n, speed in enumerate(ASPECT_SPEEDS, start=1)
        ]
        for number in range(self.signal_templates):
            head = SIGNAL.replace("head3", f"head{number}")
            self.write(f"parts/signal{number}.inc", [head, *aspects, "rotate 0 0 0", "endorigin"], False)
        for number in range(self.tree_templates):
            model = f"node 500 0 none model 0 0 0 0 flora/tree{number}.t3d none endmodel"
            self.write(f"parts/tree{number}.inc", ["origin (p1) (p2) (p3)", model, "endorigin"], False)

    def railway(self, station: int, x: int, z: int) -> list[str]:
        feeder = f"pwr{station}"
        source = f"{x} 0 {z} 3500 0 0.2 4500 1.0 3 60 norecuperation"
        lines = [f"node -1 0 {feeder} tractionpowersource {source} end"]
        for piece in range(TRACKS):
            near, far = (round(z + joint * TRACK_LENGTH) for joint in (piece, piece + 1))
            name = "none" if piece % NAMED_EVERY else f"t{station}_{piece}"
            hangers = " ".join(f"{x} {y} {along}" for y in (5.8, 7.3) for along in (near, far))
            lines += [
                f"node -1 0 {name} track normal 50 1.435 0.15 25 20 0 flat vis rail 4 tpd 0.2 0.5 1.1",
                f"{x} 0.2 {near} 0 0 0 0 0 0 0 {x} 0.2 {far} 0 0 velocity 100 endtrack",
                f"node -1 0 none traction {feeder} 3500 4500 0.01 cu 3 0",
                f"{hangers} 0.4 4 3 0.04 vis endtraction",
            ]
        self.key.counts.update(tractionpowersource=1, track=TRACKS, traction=TRACKS)
        self.key.track_length += LENGTH
        return lines

    def trees(self, x: int, z: int) -> list[str]:
        lines = []
        for _ in range(TREES):
            number = self.random.randrange(self.tree_templates)
            across = round(x + self.random.uniform(8, WIDTH / 2), 2)
            along = round(z + self.random.uniform(0, LENGTH), 2)
            lines.append(f"include parts/tree{number}.inc {across} 0 {along} end")
            self.key.count_model((across, 0, along), 0, f"tree{number}")
        return lines

    def logic(self, station: int, x: int, z: int) -> list[str]:
        lines, signals = [], [f"sem{station}_{place}" for place in range(SIGNALS)]
        for place, name in enumerate(signals):
            number = (station * SIGNALS + place) % self.signal_templates  # in turn, so that all are used
            along = z + place * LENGTH // SIGNALS
            lines.append(f"include parts/signal{number}.inc {name} {x - 3} 0 {along} 180 end")
            self.key.count_model((x - 3, 0, along), 180, f"head{number}")
            self.key.counts.update(memcell=1, event=1 + 3 * len(ASPECT_SPEEDS))
        for route in range(ROUTES):
            aspect = f"{self.random.choice(signals)}_s{1 + route % len(ASPECT_SPEEDS)}"
            lines.append(f"event route{station}_{route} multiple 1.5 none {aspect} endevent")
        self.key.counts["event"] += ROUTES
        if station % 10 == 0:
            lines.append(f"node 150 0 speaker{station} sound {x} 4 {z} [ arrival.wav delay.wav ] endsound")
            self.key.counts["sound"] += 1
        return lines
