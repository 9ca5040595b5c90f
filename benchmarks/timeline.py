"""Record each kind of load of the generated line, and plot them as an SVG."""

import argparse
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmarks.harness.settings import REPOSITORY, Settings, add_common_flags, private_environment
from benchmarks.harness.wire import Generation
from benchmarks.harness.world import World, scratch_world

# The background is clear, and each colour has a contrast of over 3.5 with both white and near black.
INK = "#737d89"
LOADS = {"from text": "#2f81f7", "from twins": "#c07a00", "restart": "#2c974b", "again": "#e5484d"}
CAPTIONS = {
    "from text": "from text",
    "from twins": "from twins alone",
    "restart": "restart, with stored results",
    "again": "again, in the same daemon",
}
MARKERS = {"playable": "D", "complete": "o"}
STYLE = {
    "font.size": 10,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "timeline",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "ytick.left": False,
    "legend.frameon": False,
    "lines.markersize": 6,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
}


@dataclass(frozen=True)
class Curve:
    """The megabytes of bodies received by each frame's arrival, and the index of each marked frame."""

    seconds: list[float]
    megabytes: list[float]
    marks: dict[str, int]

    @classmethod
    def of(cls, load: Generation) -> "Curve":
        types = [head["type"] for head, _ in load.frames]
        megabytes = list(accumulate(len(body) / 1e6 for _, body in load.frames))
        return cls(load.arrivals, megabytes, {mark: types.index(mark) for mark in MARKERS})


def record(world: World, runs: int) -> dict[str, Curve]:
    """Of each kind of load, keep the run with the median time to `complete`."""
    curves: dict[str, list[Curve]] = {name: [] for name in LOADS}
    for _ in range(runs):
        for name, daemon in world.daemons(edits=False):
            curves[name].append(Curve.of(world.verified_load(daemon)))
    return {
        name: sorted(each, key=lambda one: one.seconds[-1])[len(each) // 2] for name, each in curves.items()
    }


@mpl.rc_context(STYLE)
def plot(curves: dict[str, Curve], title: str, out: Path) -> None:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        times = [f"{mark} {curve.seconds[index] * 1000:,.0f} ms" for mark, index in curve.marks.items()]
        label = f"{CAPTIONS[name]}\n{', '.join(times)}"
        line = [0, *curve.seconds], [0, *curve.megabytes]
        axes.plot(*line, color=LOADS[name], linewidth=1.8, drawstyle="steps-post", label=label)
        for mark, index in curve.marks.items():
            point = curve.seconds[index], curve.megabytes[index]
            axes.plot(*point, MARKERS[mark], color=LOADS[name], clip_on=False)
    axes.set(xlabel="seconds since the request", ylabel="MB received", xlim=(0, None), ylim=(0, None))
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.grid(axis="y", color=INK, alpha=0.25, linewidth=0.6)
    keys = [
        Line2D([], [], color=INK, marker=shape, linestyle="", label=mark) for mark, shape in MARKERS.items()
    ]
    handles = [*axes.get_legend_handles_labels()[0], *keys]
    axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1.01, 0.5), labelspacing=1, fontsize=9)
    out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(out, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Type")))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.timeline", description=__doc__)
    add_common_flags(parser)
    default = REPOSITORY / "docs/timeline.svg"
    parser.add_argument("--out", type=Path, default=default, help="(default: docs/timeline.svg)")
    options = vars(parser.parse_args(arguments))
    out, settings = options.pop("out"), Settings(**options)
    with private_environment(), scratch_world(settings) as world:
        curves = record(world, settings.runs)
    plot(curves, f"Loading {world.text_size / 1e6:,.0f} MB of scenery text", out)
    print(f"wrote {out}, {out.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
