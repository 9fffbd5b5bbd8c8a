"""Draws the herd for docs/scenarios.md: python benchmarks/herd_picture.py docs/images/herd.png."""

import sys

import numpy as np
import shapely
from matplotlib.figure import Figure

import pigsim
from pigsim.sim.corridor import outline_m
from pigsim.sim.site import site_of

SCENARIOS = ("truckload/weaners", "hard/jam", "hard/reversal")
SECONDS = 25


def draw_bodies(axes, poses):
    for pose in np.sort(poses, order="lift"):
        middle, heading = pose["x"] + 1j * pose["y"], pose["heading_x"] + 1j * pose["heading_y"]
        half = heading * (pose["length_m"] - pose["width_m"]) / 2
        turn = np.exp(1j * np.arcsin(pose["bend"]))
        spine = np.array([middle - half / turn, middle, middle + half * turn])
        body = shapely.LineString(np.c_[spine.real, spine.imag]).buffer(pose["width_m"] / 2)
        colour = "#f0a040" if pose["lift"] else "#f3cfcf"
        axes.fill(*body.exterior.xy, facecolor=colour, edgecolor="0.3", linewidth=0.6, alpha=0.9)
        axes.plot(spine[2].real, spine[2].imag, "k.", markersize=3)


def draw(name, above, below):
    scenario = pigsim.with_settings(pigsim.load_scenario(name), {"duration_s": SECONDS})
    site, herd = site_of(scenario), pigsim.simulate(scenario, 1).scenery.herd
    sizes = np.diff(herd.first_row)
    fullest = int(np.argmax(sizes))
    draw_bodies(above, herd.poses[herd.first_row[fullest] : herd.first_row[fullest + 1]])
    above.plot(*outline_m(site.stations).T, "k", linewidth=1)
    above.axvline(0, color="r", linewidth=1)
    half_m = 0.55 * scenario.corridor.width_m
    above.set(xlim=site.in_view_m, ylim=(half_m, -half_m), aspect="equal", title=name, yticks=[])
    time_s = np.repeat(np.arange(len(sizes)), sizes) / scenario.camera.fps
    for pig in np.unique(herd.poses["id"]):
        rows = herd.poses["id"] == pig
        below.plot(herd.poses["x"][rows], time_s[rows], linewidth=0.6)
    below.axvline(0, color="r", linewidth=1)
    below.set(xlim=site.in_view_m, ylim=(SECONDS, 0), xlabel="Metres past the line")


if __name__ == "__main__":
    figure = Figure(figsize=(11, 6), layout="constrained")
    grid = figure.subplots(2, len(SCENARIOS), height_ratios=(1, 2))
    for name, column in zip(SCENARIOS, grid.T, strict=True):
        draw(name, *column)
    grid[1, 0].set_ylabel("Seconds")
    figure.savefig(sys.argv[1], dpi=90)
