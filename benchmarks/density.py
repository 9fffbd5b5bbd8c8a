"""Accuracy against density at a fixed flow speed, and its causes.

    python benchmarks/density.py [--seeds 20] [--plot FILE]

A crowd slows itself, and slow pigs are easy to track. So at each density the pigs' own pace is
raised until they pass at the same speed. For contrast, the sweep is repeated with the pace fixed.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

import pigsim
from pigsim.harness.calibration.box_samples import box_samples, label_samples
from pigsim.harness.calibration.herd_samples import Ruler, herd_samples
from pigsim.harness.calibration.paths import Paths
from pigsim.sim.casting import mean_length_m

DENSITIES = (2, 5, 10, 15, 20, 25, 30)
COUNTERS = ("ledger", "hmtc", "twoway")
FLOW_M_S = 0.7
FIRST_SEED, PACING_SEEDS = 7000, range(6000, 6004)
PIGS = 120  # about as many pass in each clip, so that errors have the same chance to cancel
CORRIDOR = pigsim.with_settings(
    pigsim.Scenario("density"),
    {
        "corridor.width_m": 1.0,
        "camera": {"width_px": 1280, "height_px": 720, "fps": 6, "view_m": 2.0, "flow_deg": 0},
        "gate.position": 0.5,
        "herd.bunching": 0.2,
        # Pigs that stop or turn would make a crowd's speed swing, whatever its mean.
        "behaviour": dict.fromkeys(
            ["baulk_share", "linger_share", "oscillate_share", "turn_back_share", "pauses_per_min"],
            0,
        ),
    },
)

_ERRORS = ("miss_share", "weak_share", "drift", "merge_share", "double_share", "phantoms_in_view")
FLAWLESS = {
    "detector": dict.fromkeys((*_ERRORS, "crowd_effect", "edge_effect"), 0) | {"completion": 1}
}


def measured(scenario):
    """Pigs in view, flow in m/s, long steps, overlap with the nearest box, and pigs unseen."""
    rows = []
    for seed in PACING_SEEDS:
        clip = pigsim.simulate(scenario, seed)
        length_m = mean_length_m(scenario.herd)
        ruler = Ruler(clip.gate, np.array([1.0, 0.0]), length_m * clip.scenery.px_per_m)
        paths = Paths.of(clip.perfect, clip.gate.frame_size_px)
        samples = herd_samples(paths, ruler) | box_samples(clip.perfect, paths, ruler)
        samples |= label_samples(clip.perfect, clip.observed)
        flow_m_s = samples["forward_speed"].mean() * length_m
        sizes = clip.perfect.frames.sizes
        in_view = sizes[len(sizes) // 4 :].mean()
        step = np.quantile(samples["step"], 0.95)
        overlap, unseen = samples["overlap"].mean(), samples["is_missed"].mean()
        rows.append((in_view, flow_m_s, step, overlap, unseen))
    return np.mean(rows, axis=0)


def scenario_at(density, holds_flow):
    duration_s = 5 + PIGS / density * 2.3 / FLOW_M_S
    settings = {"herd.pigs_in_view": density, "herd.speed_m_s": FLOW_M_S, "duration_s": duration_s}
    for _ in range(4 * holds_flow):
        flow_m_s = measured(pigsim.with_settings(CORRIDOR, settings))[1]
        settings["herd.speed_m_s"] = min(settings["herd.speed_m_s"] * FLOW_M_S / flow_m_s, 4)
    return pigsim.with_settings(CORRIDOR, settings)


def sweep(holds_flow, seeds):
    print("\nAt a fixed flow speed" if holds_flow else "\nAt a fixed pace")
    headings = ["In view", "Flow, m/s", "Long step", "Overlap", "No box"]
    headings += [f"`{name}`" for name in COUNTERS] + ["`twoway`, flawless boxes"]
    print("| " + " | ".join(headings) + " |\n" + "| ---: " * len(headings) + "|")
    curve = []
    for density in DENSITIES:
        scenario = scenario_at(density, holds_flow)
        in_view, flow_m_s, step, overlap, unseen = measured(scenario)
        trials = {"seeds": seeds, "first_seed": FIRST_SEED, "workers": 1}
        compared = pigsim.compare(scenario, COUNTERS, **trials)
        accuracies = [100 * compared.total(name).accuracy for name in COUNTERS]
        flawless = pigsim.compare(scenario, "twoway", settings=FLAWLESS, **trials).total("twoway")
        cells = [f"{in_view:.0f}", *(f"{value:.2f}" for value in (flow_m_s, step, overlap))]
        cells += [f"{unseen:.1%}"]
        cells += [f"{accuracy:.1f}" for accuracy in (*accuracies, 100 * flawless.accuracy)]
        print("| " + " | ".join(cells) + " |", flush=True)
        curve.append((in_view, *accuracies))
    return np.array(curve)


def draw(held, free, path):
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for column, name in enumerate(COUNTERS, start=1):
        axes.plot(held[:, 0], held[:, column], "o-", color=f"C{column - 1}", label=name)
        axes.plot(free[:, 0], free[:, column], ":", color=f"C{column - 1}")
    axes.set(xlabel="Pigs in view", ylabel="ACC, %")
    axes.set_title(f"Solid: the flow is held at {FLOW_M_S} m/s. Dotted: the crowd slows.", size=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--plot")
    given = parser.parse_args()
    curves = sweep(True, given.seeds), sweep(False, given.seeds)
    if given.plot:
        draw(*curves, given.plot)
