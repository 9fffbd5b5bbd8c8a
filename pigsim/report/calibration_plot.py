"""A picture of real tracks beside those of the scenario that was fitted to them."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats
from pigsim.harness.calibration.calibration import Calibration
from pigsim.harness.calibration.paths import Paths
from pigsim.outputs.kinds import PLOT
from pigsim.sim.site import site_of

_SUFFIXES = (".png", ".svg", ".pdf")
_REAL, _SIMULATED = "#1f5fa8", "#d9730d"
_MOST_PATHS = 40
_BINS = 30
_COLUMNS = 3
_HISTOGRAMS = {
    "overlap": "Overlap with the nearest box, IoU",
    "step": "Step between frames, body lengths",
    "passing_speed": "Speed at which pigs pass mid-view, lengths/s",
    "forward_speed": "Velocity along the flow at any moment, lengths/s",
    "breadth": "Box across the flow, body lengths",
    "in_view": "Pigs in view",
    "time_in_view_s": "Time in view, s",
    "jitter": "Jitter of a box's side, body lengths",
    "score": "Score",
}


def check_plot_path(path: AnyPath) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end the plot's name with one of {', '.join(_SUFFIXES)}.")


def write_plot(calibration: Calibration, path: AnyPath) -> None:
    """Draw both sets of paths, and the distributions of what was measured."""
    check_plot_path(path)
    real, simulated = calibration.fit.real, calibration.fit.simulated
    names = [name for name in _HISTOGRAMS if len(real.samples.get(name, ()))]
    names = [name for name in names if np.ptp(real.samples[name])]
    rows = -(-len(names) // _COLUMNS)
    figure = Figure(figsize=(11, 4 + 2.2 * rows), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=(4, 2.2 * rows))
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    left, right = top.subplots(1, 2)
    count = min(_MOST_PATHS, len(real.paths.first_row) - 1)
    _draw_paths(left, real.paths, count, calibration.ruler.gate, "Real", _REAL)
    gate = site_of(calibration.scenario).gate
    _draw_paths(right, simulated.paths, count, gate, "Simulated", _SIMULATED)
    for place, name in enumerate(names, start=1):
        axes = bottom.add_subplot(rows, _COLUMNS, place)
        _draw_histograms(axes, real.samples[name], simulated.samples[name])
        axes.set_xlabel(_HISTOGRAMS[name])
        if place == 1:
            axes.legend(frameon=False)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100, metadata={"Creator": PLOT.mark})


def _draw_paths(axes: Axes, paths: Paths, count: int, gate: Gate, title: str, colour: str) -> None:
    """Up to `count` paths from all through the clip, and the boxes of a typically full frame."""
    lines = np.split(paths.centre_px, paths.first_row[1:-1])
    lines = lines[:: max(1, len(lines) // count)][:count]
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.8, alpha=0.6))
    if len(paths.frame):
        in_view = np.bincount(paths.frame)
        typical = np.argmin(abs(in_view - np.median(in_view[paths.frame])))
        corners = paths.xyxy_px[paths.frame == typical][:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]]
        axes.add_collection(LineCollection(list(corners.reshape(-1, 5, 2)), colors="0.2", lw=0.8))
    axes.plot(*zip(gate.start_px, gate.end_px, strict=True), "k--", linewidth=1.2)
    width_px, height_px = gate.frame_size_px
    axes.set(xlim=(0, width_px), ylim=(height_px, 0), aspect="equal")
    axes.set_title(f"{title}: {len(lines)} paths, one frame's boxes and the line", fontsize=10)


def _draw_histograms(axes: Axes, real: Floats, simulated: Floats) -> None:
    both = [values for values in (real, simulated) if len(values)]
    ends = np.array([np.quantile(values, [0.002, 0.995]) for values in both])
    low, high = ends.min(), ends.max()
    # Counts of pigs or frames come in steps, which bins of another width would turn into a comb.
    step = np.diff(np.unique(np.concatenate(both).round(3))).min(initial=high - low + 1)
    width = max(step * np.ceil((high - low) / _BINS / step), step)
    edges = np.arange(low - step / 2, high + width, width)
    for values, label, colour in zip(
        both, ("real", "simulated"), (_REAL, _SIMULATED), strict=False
    ):
        shares = np.histogram(values, edges)[0] / len(values)
        axes.stairs(shares, edges, color=colour, fill=True, alpha=0.18)
        axes.stairs(shares, edges, color=colour, linewidth=1.4, label=label)
    axes.set_yticks([])
    axes.spines[["top", "right", "left"]].set_visible(False)
