"""The accuracy figures of docs/results.md: the default pair beside its peers, shipped and tuned.

    python benchmarks/accuracy.py [PART...] [--first 50001] [--worlds 1000] [--real DATA]

The parts are worlds, queue, crowd, suites, piglets, people, doubts and ablation; by default, all.
`piglets` needs DATA/piglet-corridor/output.csv, and `people` MOTChallenge folders in DATA/mot17/.
The peers' settings are in tuned_peers.json.
"""

import argparse
import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from fitting.doubt_weights import passages_of
from fitting.queues import queues
from rich.console import Console
from rich.table import Table

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.recording import read_recording
from pigsim.harness.scoring.score import Score
from pigsim.harness.trials.parallel import Workers, run_all
from pigsim.harness.trials.trial import clip_of, plan_trials, run_trial, tracks_for
from pigsim.inputs.trials import load_sources, make_contender
from pigsim.sim.random_worlds import random_world
from pigsim.sim.recorded import read_clip
from pigsim.sim.truth import require_room, true_crossings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from loose_crowd import loose_crowd

SEED, CROWDS, SUITE_SEEDS = 5000, 100, 3
PIGLETS, PIGLET_FPS, PIGLET_SIZE_PX = 81, 12, (1280, 720)
PAIRS = json.loads(Path(__file__).with_name("tuned_peers.json").read_text())["pairs"]
OURS = make_contender("ledger", "corridor", "corridor + ledger")
ON_BYTETRACK = make_contender("ledger", "bytetrack", "bytetrack + ledger")
PEERS_SHOWN = 4
SEVERITIES = (0, 0.03, 0.1, 0.3)
LEDGER_SWITCHES = ("cut_jumps", "bridge_gaps", "take_over", "reject_phantoms", "reject_duplicates")
HMTC_SWITCHES = (
    *("verify_trajectory", "vote_direction", "infer_origin", "reinfer_after_dwell"),
    *("handle_anomalies", "rescale"),
)

console = Console(width=120)


def peers(pairs):
    found = [
        make_contender(pair[way]["counter"], pair[way]["tracker"], f"{pair['name']} ({way})")
        for pair in pairs
        for way in ("tuned", "shipped")
    ]
    name = "bytetrack + twoway (centre, threshold 5)"
    return [*found, make_contender("twoway:anchor=center:threshold=5", "bytetrack", name)]


def finalists(*, with_appearance=True):
    rivals = peers([pair for pair in PAIRS if pair["finalist"]])
    return [rival for rival in rivals if with_appearance or not rival.needs_appearance]


@cache
def random_worlds(first, count):
    return [random_world(number) for number in range(first, first + count)]


def trials_of(sources, contenders, arguments, seeds=1):
    plan = plan_trials(sources, range(SEED, SEED + seeds))
    workers = Workers(arguments.workers)
    return list(run_all(lambda at: run_trial(*at, contenders), plan, workers, total=len(plan)))


def total(trials, name):
    return Score.total(trial.outcomes[name].score for trial in trials)


def grouped(trials, key):
    groups = {}
    for trial in trials:
        groups.setdefault(key(trial.scenario), []).append(trial)
    return groups


def show(title, trials, names, key=None):
    groups = grouped(trials, key) if key else {}
    crossings = total(trials, names[0]).required
    table = Table("", "ACC", "Exact", "Errors", "Missed", "Extra", *groups, box=None)
    table.columns[0].no_wrap = True
    for name in names:
        score = total(trials, name)
        figures = [score.errors, score.missed, score.extra]
        figures += [total(group, name).errors for group in groups.values()]
        table.add_row(name, f"{score.accuracy:.2%}", f"{score.exact_share:.1%}", *map(str, figures))
    console.print(f"\n{title}: {len(trials):,} clips, {crossings:,} crossings", table)


def head_to_head(title, sources, rivals, arguments, key=None, seeds=1):
    """Show ours and the best rivals. Return the trials, and the rivals' names, best first."""
    trials = trials_of(sources, [OURS, ON_BYTETRACK, *rivals], arguments, seeds)
    names = sorted((rival.name for rival in rivals), key=lambda name: total(trials, name).errors)
    shipped = [name for name in names[PEERS_SHOWN:] if "tuned" not in name][:2]
    show(title, trials, [OURS.name, ON_BYTETRACK.name, *names[:PEERS_SHOWN], *shipped], key)
    return trials, names


def verdict(is_met, text):
    console.print(f"{'met' if is_met else 'NOT MET'}: {text}")


def a_quarter_of_the_best(title, trials, names):
    best = min(names, key=lambda name: total(trials, name).errors)
    show(title, trials, [OURS.name, best])
    share = total(trials, OURS.name).errors / total(trials, best).errors
    verdict(share <= 0.25, f"at most a quarter of the best peer's errors: {share:.3f}")


def exact_on_perfect_tracks(clips, arguments):
    clips = [replace(clip, observed=clip.perfect) for clip in clips if clip.gate.fps >= 5]
    score = total(trials_of(clips, [OURS], arguments), OURS.name)
    figures = f"{score.errors} errors in {score.required:,} crossings"
    verdict(score.errors == 0, f"exact on perfect tracks at 5 fps or more: {figures}")


def worlds(arguments):
    sources = random_worlds(arguments.first, arguments.worlds)
    trials, names = head_to_head("Random worlds", sources, finalists(), arguments)
    clips = [replace(clip_of(source, SEED), bodies=None) for source in sources]
    by_name = {trial.scenario: trial for trial in trials}
    crowded = sorted(trials, key=lambda trial: -trial.pigs_in_view)[: len(trials) // 5]
    smooth = [by_name[clip.name] for clip in clips if clip.gate.fps >= 10]
    a_quarter_of_the_best("All", trials, names)
    a_quarter_of_the_best("The fifth with the most pigs in view", crowded, names)
    a_quarter_of_the_best("At 10 fps or more", smooth, names)
    exact_on_perfect_tracks(clips, arguments)


def queue(arguments):
    sources = random_worlds(arguments.first, arguments.worlds)
    clips = [clip for seed, world in enumerate(sources, SEED) for clip in queues(world, seed)]
    head_to_head("Queues under a slow camera", clips, finalists(with_appearance=False), arguments)


def crowd(arguments):
    clips = [loose_crowd(seed) for seed in range(SEED, SEED + CROWDS)]
    head_to_head("A loose crowd", clips, finalists(with_appearance=False), arguments)
    exact_on_perfect_tracks(clips, arguments)


def suites(arguments):
    sources = load_sources(["paper", "herded", "hard", "scoring"])
    head_to_head("Named suites", sources, finalists(), arguments, suite_of, SUITE_SEEDS)


def suite_of(scenario):
    return scenario.partition("/")[0]


def piglets(arguments):
    """A real log at five lines, with every nth frame kept, from each of the n first frames."""
    spec = GateSpec(frame_size_px=PIGLET_SIZE_PX, fps=PIGLET_FPS)
    boxes = read_recording(arguments.real / "piglet-corridor" / "output.csv", spec).boxes
    steps, best_peer = (1, 2, 3, 4, 6), finalists(with_appearance=False)[0]
    table = Table("", *(f"{PIGLET_FPS // step} fps" for step in steps), box=None)

    def errors(pair, step, phase, x):
        gate = Gate.across(PIGLET_SIZE_PX, PIGLET_FPS / step, (x, PIGLET_SIZE_PX[1], x, 0))
        kept = boxes.keeping_frames(boxes.frames.index % step == phase)
        crossings = pair.make_counter(gate).count(pair.make_tracker(gate).advance(kept))
        return abs(crossings.forward - PIGLETS) + crossings.backward

    for pair in OURS, best_peer:
        means = [
            np.mean(
                [
                    errors(pair, step, phase, x)
                    for phase in range(step)
                    for x in range(440, 841, 100)
                ]
            )
            for step in steps
        ]
        table.add_row(pair.name, *(f"{mean:.2f}" for mean in means))
    console.print(f"\nMean errors in {PIGLETS} real piglets", table)


def at_many_lines(folder):
    """A recording at upright, leaning and level lines, wherever there is room for one."""
    clip = read_clip(folder, GateSpec((960, 1080, 960, 0)))
    (width, height), boxes = clip.gate.frame_size_px, clip.perfect.xyxy_px
    length_px = float(np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1)))
    lines = [
        (x - lean, height, x + lean, 0)
        for x in range(width // 8, width - width // 8 + 1, width // 32)
        for lean in (-width // 12, 0, width // 12)
    ]
    lines += [(0, y, width, y) for y in range(height // 4, 3 * height // 4 + 1, height // 20)]
    for line in lines:
        gate = Gate.across((width, height), clip.gate.fps, line)
        try:
            require_room(gate, length_px, folder.name, advice="")
        except InputError:
            continue
        yield replace(clip, name=folder.name, gate=gate, truth=true_crossings(gate, clip.perfect))


def people(arguments):
    folders = sorted((arguments.real / "mot17").iterdir())
    clips = [clip for folder in folders for clip in at_many_lines(folder)]
    # These detections have no appearance vectors.
    rivals = [rival for rival in peers(PAIRS) if not rival.needs_appearance]
    trials, names = head_to_head("MOT17 over many lines", clips, rivals, arguments, str)
    for folder, group in grouped(trials, str).items():
        best = min(names, key=lambda name, group=group: total(group, name).errors)
        show(folder, group, [OURS.name, best])


def reviewed(source, seed):
    """A clip's seconds of footage, and its miscounts; then the same for doubts of each severity."""
    clip = clip_of(source, seed)
    tracks, counter = tracks_for(clip, OURS.make_tracker), OURS.make_counter(clip.gate)
    passages, listed = passages_of(clip, tracks, counter.count(tracks)), counter.take_doubts()
    rows = [(np.ptp(tracks.frames.time_s), len(passages), 0, 0)]
    for least in SEVERITIES:
        doubts = [doubt for doubt in listed if doubt.severity >= least]
        met = sum(
            any(d.start_s <= end and start <= d.end_s for d in doubts) for start, end in passages
        )
        doubted_s = sum(doubt.end_s - doubt.start_s for doubt in doubts)
        rows.append((doubted_s, met, len(doubts), sum(doubt.severity for doubt in doubts)))
    return rows


def doubts(arguments):
    """A doubt holds a miscount if it meets the missed pig's passage, or the extra event."""
    plan = plan_trials(random_worlds(arguments.first, arguments.worlds), [SEED])
    rows = run_all(lambda at: reviewed(*at), plan, Workers(arguments.workers), total=len(plan))
    (footage_s, miscounts, *_), *levels = np.sum(list(rows), axis=0)
    table = Table("Severity from", "Doubts", "Footage", "Miscounts held", "Expected", box=None)
    for least, (doubted_s, met, count, expected) in zip(SEVERITIES, levels, strict=True):
        shares = f"{doubted_s / footage_s:.1%}", f"{met:.0f} ({met / miscounts:.1%})"
        table.add_row(f"{least:g}", f"{count:.0f}", *shares, f"{expected:.0f}")
    console.print(
        f"\n{miscounts:.0f} missed and extra events in {footage_s / 3600:.1f} hours", table
    )
    doubted_s, met, *_ = levels[0]
    is_met = met >= 0.9 * miscounts and doubted_s <= footage_s / 10
    verdict(is_met, "the doubts hold 90% of the miscounts in a tenth of the footage")


def ablation(arguments):
    off = [f"{switch}=false" for switch in LEDGER_SWITCHES]
    ledgers = [*(f"ledger:{each}" for each in off), "ledger:settle_s=0.5", "ledger:settle_s=1"]
    ours = [OURS, *(make_contender(name, "corridor") for name in ledgers)]
    ours += [
        make_contender(":".join(["ledger", *off]), "corridor", "ledger with no repair"),
        make_contender("ledger", "corridor:follow_herd=false", "corridor:follow_herd=false"),
        ON_BYTETRACK,
    ]
    changes = ["hysteresis=0", "confirm_frames=1", *(f"{s}=false" for s in HMTC_SWITCHES)]
    theirs = [make_contender(c, "bytetrack") for c in ("hmtc", *(f"hmtc:{c}" for c in changes))]
    trials = trials_of(
        random_worlds(arguments.first, arguments.worlds), [*ours, *theirs], arguments
    )
    for title, contenders in (("Ablation of ledger", ours), ("Ablation of hmtc", theirs)):
        show(title, trials, [each.name for each in contenders])


PARTS = {
    part.__name__: part
    for part in (worlds, queue, crowd, suites, piglets, people, doubts, ablation)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--first", type=int, default=50001, help="the first random world")
    parser.add_argument("--worlds", type=int, default=1000)
    parser.add_argument("--real", type=Path, metavar="DATA")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    for name in arguments.parts or PARTS:
        if name in ("piglets", "people") and arguments.real is None:
            console.print(f"\n{name}: left out, since --real was not given")
        else:
            PARTS[name](arguments)


if __name__ == "__main__":
    main()
