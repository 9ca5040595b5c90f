"""A synthetic MaSzyna scenery: a winding line with signals, trains, terrain and forests.

Scale 1 has the proportions published for the largest real sceneries: a million flora instances,
440,000 of them in one file and 200,000 placed through small parameterised includes.
"""

import math
from pathlib import Path

from benchmarks.worlds.answers import Point
from benchmarks.worlds.scenery import START, TRACK_LENGTH, Scenery
from benchmarks.worlds.templates import ASPECT, ASPECT_SPEEDS, GRASS, SIGNAL, TREE

SPECIES = [f"{name}{n}" for name in ("sosna", "brzoza", "dab", "swierk") for n in range(1, 7)]
GROUNDS = ["grass", "grassdark", "pole1", "pole2", "piasek", "las"]


class Line(Scenery):
    PIECES = 2000  # of each of the three roads, at scale 1
    SIGNALS = 600

    def __init__(self, folder: Path, scale: float, seed: int) -> None:
        super().__init__(folder, scale, seed)
        self.line = self.lay_line(self.scaled(self.PIECES, least=8))

    def generate(self) -> None:
        self.contents()
        self.vehicles()
        self.entry()

    def contents(self) -> None:
        self.tracks()
        self.signals()
        self.terrain()
        self.flora()
        self.placed_flora()

    def lay_line(self, pieces: int) -> list[tuple[float, float, float]]:
        """Return x, z and heading at each joint of a gently winding line."""
        x, z, heading = *START, 0.6
        joints = [(x, z, heading)]
        for piece in range(pieces):
            turn = 0.0 if piece % 40 < 24 else 0.03 * (1 if piece % 80 < 40 else -1)
            x += TRACK_LENGTH * math.sin(heading + turn / 2)
            z += TRACK_LENGTH * math.cos(heading + turn / 2)
            heading += turn
            joints.append((x, z, heading))
        return joints

    def beside(self, joint: int, offset: float) -> tuple[float, float]:
        x, z, heading = self.line[joint]
        return x + offset * math.cos(heading), z - offset * math.sin(heading)

    def scatter(self, count: int) -> list[Point]:
        """Return points within 1.5 km of the line, in patches, as foresters place them."""
        points: list[Point] = []
        while len(points) < count:
            joint = self.random.randrange(len(self.line))
            x, z = self.beside(joint, self.random.uniform(-1500, 1500))
            for _ in range(min(200, count - len(points))):
                dx, dy, dz = (self.random.uniform(-r, r) for r in (90, 2, 90))
                points.append((round(x + dx, 3), round(dy, 3), round(z + dz, 3)))
        return points

    def tracks(self) -> None:
        tracks, wires = [], []
        for road, offset in enumerate((0.0, 4.5, 9.0), start=1):
            for joint in range(len(self.line) - 1):
                (x1, z1), (x2, z2) = self.beside(joint, offset), self.beside(joint + 1, offset)
                h1, h2 = self.line[joint][2], self.line[joint + 1][2]
                arm = 0.0 if h1 == h2 else TRACK_LENGTH / 3
                radius = 0.0 if h1 == h2 else TRACK_LENGTH / abs(h2 - h1)
                tracks += [
                    f"node -1 0 t{road}_{joint} track normal 50.0 1.435 0.15 25.0 20 0 flat vis",
                    " rail_screw_used1 4 tpbps-new2 0.2 0.5 1.1",
                    f"{x1:.4f} 0.2 {z1:.4f} 0.0 //point 1",
                    f"{arm * math.sin(h1):.4f} 0.0 {arm * math.cos(h1):.4f} //control vector 1",
                    f"{-arm * math.sin(h2):.4f} 0.0 {-arm * math.cos(h2):.4f} //control vector 2",
                    f"{x2:.4f} 0.2 {z2:.4f} 0.0 //point 2",
                    f"{radius:.1f}",
                    "velocity 120",
                    "endtrack",
                ]
                wires += [
                    "node -1 0 none traction pwr1 3500 4500 0.01 cu 3.0 0",
                    f"{x1:.3f} 5.8 {z1:.3f}",
                    f"{x2:.3f} 5.8 {z2:.3f}",
                    f"{x1:.3f} 7.3 {z1:.3f}",
                    f"{x2:.3f} 7.3 {z2:.3f}",
                    "0.4 4.0 3 0.04 vis endtraction",
                ]
                self.key.counts.update(["track", "traction"])
                self.key.track_length += math.dist((x1, z1), (x2, z2))
        x, z = START
        wires.append(
            f"node -1 0 pwr1 tractionpowersource {x} 0 {z} 3500 0 0.2 4500 1.0 3 60 norecuperation end"
        )
        self.key.counts["tractionpowersource"] += 1
        self.write("line/tracks.scm", tracks)
        self.write("line/wires.scm", wires)

    def signals(self) -> None:
        aspects = [
            ASPECT.format(n=n, a=n % 2, b=1 - n % 2, speed=speed)
            for n, speed in enumerate(ASPECT_SPEEDS, start=1)
        ]
        self.write("parts/signal.inc", [SIGNAL, *aspects, "rotate 0 0 0", "endorigin"], False)
        placed, routes = [], []
        for number in range(self.scaled(self.SIGNALS)):
            joint = self.random.randrange(len(self.line))
            x, z = (round(value, 3) for value in self.beside(joint, -2.6))
            angle = round(math.degrees(self.line[joint][2]), 2)
            placed.append(f"include;parts/signal.inc;Sem{number};{x};0.2;{z};{angle:.2f};end")
            self.key.count_model((x, 0.2, z), angle, "head3")
            self.key.counts.update(memcell=1, event=1 + 3 * len(ASPECT_SPEEDS))
            for n in range(1, 6):
                routes.append(f"event route{number}_{n} multiple {n}.5 none sem{number}_s{n} endevent")
                self.key.counts["event"] += 1
        self.write("line/signals.scm", placed)
        self.write("line/routes.ctr", routes)

    def flora(self) -> None:
        for number, count in enumerate((440_000, 120_000, 120_000, 120_000), start=1):
            lines = []
            for x, y, z in self.scatter(self.scaled(count)):
                angle, species = round(self.random.uniform(0, 360), 1), self.random.choice(SPECIES)
                lines.append(
                    f"node 800 0 none model {x} {y} {z} {angle:.1f} flora/{species}.t3d none endmodel"
                )
                self.key.count_model((x, y, z), angle, species)
            self.write(f"line/forest{number}.scm", lines)

    def placed_flora(self) -> None:
        self.write("parts/tree.inc", [TREE], False)
        self.write("parts/grass.inc", [GRASS], False)
        trees, tufts = [], []
        for x, y, z in self.scatter(self.scaled(100_000)):
            angle, species = self.random.randrange(360), self.random.choice(SPECIES)
            trees.append(f"include;parts/tree.inc;{species};{x};{y};{z};{angle};end")
            self.key.count_model((x, y, z), angle, species)
        for x, y, z in self.scatter(self.scaled(100_000)):
            angle, height = self.random.randrange(360), round(self.random.uniform(0.4, 1.6), 2)
            texture = f"trawa{self.random.randrange(4)}"
            tufts.append(f"include parts/grass.inc {texture} {x} {y} {z} {angle} {height} end")
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            for along, up in ((-1, 0), (2, 0), (2, height), (-1, 0), (2, height), (-1, height)):
                self.key.count_vertex((x + along * cos, y + up, z - along * sin))
        self.write("line/trees.scm", trees)
        self.write("line/grass.scm", tufts)

    def terrain(self) -> None:
        """Two triangles for each 40 m square within 1.6 km of the line, a node each."""
        squares: dict[tuple[int, int], None] = {}
        for joint in range(len(self.line)):
            for offset in range(-1600, 1601, 40):
                x, z = self.beside(joint, offset)
                squares[int(x // 40), int(z // 40)] = None
        files: list[list[str]] = [[] for _ in range(8)]
        for number, (column, row) in enumerate(squares):
            lines = files[number * len(files) // len(squares)]
            ground = GROUNDS[(column // 7 + row // 5) % len(GROUNDS)]
            for corners in (((0, 0), (0, 1), (1, 1)), ((0, 0), (1, 1), (1, 0))):
                lines.append(f"node -1 0 none triangles {ground}")
                for corner, ending in zip(corners, ("end", "end", "endtri"), strict=True):
                    lines.append(f"{self.ground_vertex(column + corner[0], row + corner[1])} {ending}")
        for number, lines in enumerate(files, start=1):
            self.write(f"line/terrain{number}.scm", lines)

    def ground_vertex(self, column: int, row: int) -> str:
        x = round(column * 40 + 9 * math.sin(row * 1.7), 3)
        z = round(row * 40 + 9 * math.sin(column * 2.3), 3)
        y = round(3 * math.sin(x / 310) * math.cos(z / 270) - 3.2, 3)
        self.key.count_vertex((x, y, z))
        nx, nz = -0.01 * math.cos(x / 310), 0.01 * math.sin(z / 270)
        return f"{x} {y} {z} {nx:.4f} 0.9999 {nz:.4f} {x / 25 % 64:.3f} {z / 25 % 64:.3f}"

    def vehicles(self) -> None:
        for name, length, bogies in (("4e_v1/4e", 15.915, 8.55), ("111a_v1/111a", 24.5, 17.2)):
            lines = [f"Dimensions: L={length} H=4.2 W=3.0", f"Wheels: D=1.0 Ad=2.5 Bd={bogies}"]
            self.write(f"../dynamic/pkp/{name}.fiz", lines, False)

    def entry(self) -> None:
        x, z = START
        lines = [
            "//$n Linia próbna",
            "//$d Scenerię wygenerowano do pomiarów.",
            "sky cgskj_blueclear008.t3d endsky",
            "atmo 0.42 0.70 1.00 1500 2500 0.70 0.80 0.90 0.3 endatmo",
            "time 10:30 05:00 20:00 endtime",
            f"camera {x} 5 {z} 0 35 0 endcamera",
            *(f"include {name} end" for name in self.includes),
            "FirstInit",
        ]
        for number in range(self.scaled(20)):
            track = f"t{number % 3 + 1}_{min(5 + number * 40, len(self.line) - 2)}"
            lines.append(f"trainset none {track} 40 0")
            for car in range(10):
                folder, kind = ("pkp\\4e_v1", "4e") if car == 0 else ("pkp\\111a_v1", "111a")
                driver = "nobody" if car else "headdriver"
                coupling = 3 if car < 9 else 0
                fields = f"{folder} skin {kind} 0 {driver} {coupling} 0"
                lines.append(f"node -1 0 car{number}_{car} dynamic {fields} enddynamic")
            lines.append("endtrainset")
            self.key.counts.update(trainset=1, dynamic=10)
        self.write("line.scn", lines, False)
