"""The accuracy figures of docs/ledger.md: the default pair beside its peers, shipped and tuned.

    python benchmarks/accuracy.py [PART...] [--seed 5000] [--seeds 20] [--real DATA]

The parts are scoring, paper, guards, real, verify, doubts and ablation; by default, all. `real`
needs DATA/mot17/, which holds MOTChallenge folders. The peers' settings are in tuned_peers.json.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

import pigsim
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate, GateSpec
from pigsim.harness.explain.miscounts import find_miscounts
from pigsim.harness.scoring.score import Score
from pigsim.harness.trials.parallel import Workers, run_all
from pigsim.harness.trials.trial import clip_of, plan_trials, run_trial, tracks_for
from pigsim.inputs.trials import load_sources, make_contender
from pigsim.sim.recorded import read_clip
from pigsim.sim.truth import require_room, true_crossings

PAIRS = json.loads(Path(__file__).with_name("tuned_peers.json").read_text())["pairs"]
OURS = make_contender("ledger", "corridor", "corridor + ledger")
ON_BYTETRACK = make_contender("ledger", "bytetrack", "bytetrack + ledger")
PEERS_SHOWN = 4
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


def trials_of(sources, contenders, arguments):
    plan = plan_trials(sources, range(arguments.seed, arguments.seed + arguments.seeds))
    workers = Workers(arguments.workers)
    return list(run_all(lambda at: run_trial(*at, contenders), plan, workers, total=len(plan)))


def total(trials, name):
    return Score.total(trial.outcomes[name].score for trial in trials)


def grouped(trials, key):
    groups = {}
    for trial in trials:
        groups.setdefault(key(trial.scenario), []).append(trial)
    return groups


def kind_of(scenario):
    return scenario.rpartition("/")[2].rpartition("-")[0]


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


def head_to_head(title, sources, rivals, arguments, key=None):
    """Show ours and the best rivals. Return the trials, and the rivals' names, best first."""
    trials = trials_of(sources, [OURS, ON_BYTETRACK, *rivals], arguments)
    names = sorted((rival.name for rival in rivals), key=lambda name: total(trials, name).errors)
    shipped = [name for name in names[PEERS_SHOWN:] if "tuned" not in name][:2]
    show(title, trials, [OURS.name, ON_BYTETRACK.name, *names[:PEERS_SHOWN], *shipped], key)
    return trials, names


def verdict(is_met, text):
    console.print(f"{'met' if is_met else 'NOT MET'}: {text}")


def no_worse(trials, names, key, place):
    """Each group is held against whichever rival did best on it."""
    worse = []
    for label, group in grouped(trials, key).items():
        ours, best = total(group, OURS.name).errors, min(total(group, n).errors for n in names)
        if ours > best:
            worse.append(f"{label} ({ours} against {best})")
    verdict(not worse, f"no worse than the best peer in any {place}. {', '.join(worse)}")


def scoring(arguments):
    rivals = peers([pair for pair in PAIRS if pair["finalist"]])
    trials, names = head_to_head("scoring", load_sources("scoring"), rivals, arguments, kind_of)
    ours, best = total(trials, OURS.name), total(trials, names[0])
    share = ours.errors / best.errors
    verdict(share <= 0.25, f"at most a quarter of the best peer's errors: {share:.3f}")
    verdict(ours.missed < best.missed and ours.extra < best.extra, "fewer missed and extra events")
    no_worse(trials, names, str, "scenario")


def paper(arguments):
    rivals = peers([pair for pair in PAIRS if pair["finalist"]])
    trials, _ = head_to_head("paper", load_sources("paper"), rivals, arguments)
    verdict(total(trials, OURS.name).accuracy >= 0.998, "ACC 99.8%")
    trials, _ = head_to_head("herded", load_sources("herded"), rivals, arguments)
    verdict(total(trials, OURS.name).exact_share >= 0.99, "99% of clips exact")


def guards(arguments):
    rivals = peers([pair for pair in PAIRS if pair["finalist"]])
    sources = load_sources("scoring-guards")
    trials, names = head_to_head("scoring-guards", sources, rivals, arguments, kind_of)
    no_worse(trials, names, kind_of, "kind of flow")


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


def real(arguments):
    if arguments.real is None:
        console.print("\nreal: left out, since --real was not given")
        return
    folders = sorted((arguments.real / "mot17").iterdir())
    clips = [clip for folder in folders for clip in at_many_lines(folder)]
    # These detections have no appearance vectors.
    rivals = [rival for rival in peers(PAIRS) if not rival.needs_appearance]
    trials, names = head_to_head("MOT17 over many lines", clips, rivals, arguments, str)
    for folder, group in grouped(trials, str).items():
        best = min(names, key=lambda name, group=group: total(group, name).errors)
        show(folder, group, [OURS.name, best])
    no_worse(trials, names, lambda _: "all", "total")
    no_worse(trials, names, str, "folder")


def verify(arguments):
    console.print()
    result = pigsim.verify("ledger", tracks="faulty", seed=arguments.seed)
    verdict(result.passed, "verify --tracks faulty")


def passage_of(miscount, truth):
    """When a missed pig was between clear and clear, or the moment of an extra event."""
    if miscount.kind == "extra":
        return miscount.time_s, miscount.time_s
    row = np.argmax((truth.time_s == miscount.time_s) & (truth.pig_id == miscount.pig_id))
    return truth.start_s[row], truth.end_s[row]


def reviewed(source, seed):
    """A clip's seconds of footage and of doubt, its miscounts, and those that doubts cover."""
    clip = clip_of(source, seed)
    tracks, counter = tracks_for(clip, OURS.make_tracker), OURS.make_counter(clip.gate)
    crossings, doubts = counter.count(tracks), counter.take_doubts()
    miscounts = find_miscounts(
        clip.truth, clip.perfect, clip.gate, tracks, crossings, OURS.make_counter, counter.delay_s
    )

    def is_doubted(start_s, end_s):
        return any(doubt.start_s <= end_s and start_s <= doubt.end_s for doubt in doubts)

    covered = sum(is_doubted(*passage_of(each, clip.truth)) for each in miscounts)
    exactly = sum(is_doubted(each.time_s, each.time_s) for each in miscounts)
    doubted_s = sum(doubt.end_s - doubt.start_s for doubt in doubts)
    return np.ptp(tracks.frames.time_s), doubted_s, len(miscounts), covered, exactly


def doubts(arguments):
    seeds = range(arguments.seed, arguments.seed + 3 * arguments.seeds)  # errors are rare
    plan = plan_trials(load_sources("scoring"), seeds)
    rows = run_all(lambda at: reviewed(*at), plan, Workers(arguments.workers), total=len(plan))
    footage_s, doubted_s, miscounts, covered, exactly = np.sum(list(rows), axis=0)
    console.print()
    verdict(
        covered >= 0.9 * miscounts and doubted_s < 0.1 * footage_s,
        f"review moments meet the passages of {covered:.0f} of {miscounts:.0f} missed and extra "
        f"events, and hold the very instant of {exactly:.0f}, "
        f"in {doubted_s / footage_s:.1%} of {footage_s / 3600:.1f} hours of scoring clips",
    )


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
    sources = load_sources(["scoring", "paper", "hard"])
    trials = trials_of(sources, [*ours, *theirs], arguments)
    for title, contenders in (("Ablation of ledger", ours), ("Ablation of hmtc", theirs)):
        show(title, trials, [each.name for each in contenders], lambda name: name.partition("/")[0])


PARTS = {part.__name__: part for part in (scoring, paper, guards, real, verify, doubts, ablation)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=5000, help="the first")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--real", type=Path, metavar="DATA")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments)


if __name__ == "__main__":
    main()
