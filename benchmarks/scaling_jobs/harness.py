"""Judging counters: compare, check, stress, verify, falsify, replay, tune and calibrate."""

import shlex
import shutil
from pathlib import Path

import pigsim
from pigsim.counting.io.box_files import write_boxes
from pigsim.harness.trials.case import Case, save_case
from pigsim.harness.trials.trial import tracks_for
from pigsim.inputs.stages import tracker_factory
from scaling_jobs import Work, job

SEED = 7_100
ROOT = Path(__file__).resolve().parents[2]
PYTHON_COUNTER = f"{ROOT / 'tests' / 'right_counters.py'}:BandCounter"
NODE_COUNTER = f"run:node {shlex.quote(str(ROOT / 'docs' / 'examples' / 'counter.js'))}"
SECONDS = (10, 120, 1_200)
WIDE_VIEW = {"camera.view_m": 8, "corridor.width_m": 5}


def labelled(folder, seconds, **changes):
    """A folder of detections and labels, and its clip."""
    settings = {"duration_s": seconds, "herd.pigs_in_view": 15, **changes}
    return folder / "clip", pigsim.simulate(
        pigsim.Scenario(), SEED, out=folder / "clip", settings=settings
    )


def bare_log(folder, seconds):
    path, clip = labelled(folder, seconds)
    shutil.rmtree(path / "gt")
    return path, clip


def tracked(folder, seconds, **changes):
    """A folder whose boxes are a tracker's, so that both sides score the same two files."""
    path, clip = labelled(folder, seconds, **changes)
    write_boxes(path / "det" / "det.txt", tracks_for(clip, tracker_factory("bytetrack")))
    return path, len(clip.observed.frames)


def scoring_tracks(path, peer):
    return Work(
        ["compare", path, "--counter", "line", "--tracking"],
        lambda: pigsim.compare(path, "line", tracking=True),
        peer,
    )


def score_with_trackeval(path, frames):
    from trackeval import datasets, eval, metrics

    shutil.copy(path / "det" / "det.txt", path / "det" / "clip.txt")
    places = {"GT_FOLDER": str(path.parent), "TRACKERS_FOLDER": str(path), "TRACKER_SUB_FOLDER": ""}
    chosen = {"TRACKERS_TO_EVAL": ["det"], "SEQ_INFO": {"clip": frames}, "SKIP_SPLIT_FOL": True}
    dataset = datasets.MotChallenge2DBox(places | chosen)
    measures = [metrics.CLEAR(), metrics.HOTA(), metrics.Identity()]
    names = [measure.get_name() for measure in measures]
    return eval.eval_sequence("clip", dataset, "det", ["pedestrian"], measures, names)


@job("seeds of 80 scenarios", sizes=(1, 3, 30), functions=["compare"])
def compare_suites(seeds, folder):
    return Work(
        ["compare", "--seeds", seeds, "--seed", SEED],
        lambda: pigsim.compare(seeds=seeds, first_seed=SEED),
    )


@job("s labelled", sizes=SECONDS, functions=["compare"])
def compare_recording(seconds, folder):
    path, _ = labelled(folder, seconds)
    return Work(["compare", path], lambda: pigsim.compare(path))


@job("s labelled", sizes=SECONDS, functions=["compare"])
def compare_with_report(seconds, folder):
    path, _ = labelled(folder, seconds)
    return Work(
        ["compare", path, "--why", "--report", "command.html"],
        lambda: pigsim.compare(path, why=True, report="call.html"),
    )


@job("s labelled", sizes=(10, 60, 600), functions=["compare"], peer="TrackEval")
def tracking_measures(seconds, folder):
    path, frames = tracked(folder, seconds)
    return scoring_tracks(path, lambda: score_with_trackeval(path, frames))


@job("pigs in view", sizes=(3, 15, 150), functions=["compare"], peer="`trackers`")
def tracking_measures_in_crowds(pigs, folder):
    from trackers.eval import evaluate_mot_sequence

    path, _ = tracked(folder, 30, **WIDE_VIEW, **{"herd.pigs_in_view": pigs})
    files = path / "gt" / "gt.txt", path / "det" / "det.txt"
    return scoring_tracks(
        path, lambda: evaluate_mot_sequence(*files, ["CLEAR", "HOTA", "Identity"])
    )


@job("s of log", sizes=SECONDS, functions=["disagreements"])
def disagreements(seconds, folder):
    path, _ = bare_log(folder, seconds)
    return Work(["compare", path], lambda: pigsim.disagreements(path))


@job("s of log", sizes=SECONDS, functions=["tallied_log", "compare"])
def compare_tallied_log(seconds, folder):
    path, clip = bare_log(folder, seconds)
    forward, backward = clip.truth.forward, clip.truth.backward
    return Work(
        ["compare", path, "--tally", f"{forward},{backward}"],
        lambda: pigsim.compare(pigsim.tallied_log(path, forward, backward)),
    )


@job("seeds of `hard`", sizes=(1, 5, 50), functions=["check"])
def check_python_counter(seeds, folder):
    pigsim.check("hard", PYTHON_COUNTER, seeds=seeds, first_seed=SEED, update=True)
    return Work(
        ["check", "--counter", PYTHON_COUNTER], lambda: pigsim.check(counters=PYTHON_COUNTER)
    )


@job("seeds of 10 densities", sizes=(1, 5, 50), functions=["stress"])
def stress(seeds, folder):
    return Work(
        ["stress", "--seeds", seeds, "--seed", SEED],
        lambda: pigsim.stress(seeds=seeds, first_seed=SEED),
    )


def verifying(counter, checks):
    from pigsim.harness.checks.catalogue import CHECKS

    names = [check.name for check in CHECKS["perfect"][:checks]]
    return Work(
        ["verify", counter, "--seed", SEED, *(f"--check={name}" for name in names)],
        lambda: pigsim.verify(counter, checks=names, seed=SEED),
    )


@job("checks", sizes=(1, 4, 35), functions=["verify"])
def verify_python_counter(checks, folder):
    return verifying(PYTHON_COUNTER, checks)


@job("checks", sizes=(1, 4, 35), functions=["verify"])
def verify_node_program(checks, folder):
    return verifying(NODE_COUNTER, checks)


@job("scenes, all right", sizes=(5, 50, 500), functions=["falsify"])
def falsify(scenes, folder):
    return Work(
        ["falsify", "ledger", "--tracks", "perfect", "--scenes", scenes, "--seed", SEED],
        lambda: pigsim.falsify("ledger", "perfect", scenes=scenes, seed=SEED),
    )


@job("cases", sizes=(1, 30, 300), functions=["replay"])
def replay(cases, folder):
    settings = {"duration_s": 6, "herd.pigs_in_view": 3, "faults.switches": 0}
    for number in range(cases):
        clip = pigsim.simulate(pigsim.Scenario(), SEED + number, settings=settings)
        save_case(Case(clip), folder / "cases" / f"{number}.case.json")
    return Work(
        ["replay", "cases", "--counter", PYTHON_COUNTER],
        lambda: pigsim.replay("cases", PYTHON_COUNTER),
    )


@job("settings", sizes=(4, 40, 400), functions=["tune"])
def tune(budget, folder):
    seeds = {"seeds": 2, "report_seeds": 2, "first_seed": SEED}
    words = ["--seeds", 2, "--report-seeds", 2, "--seed", SEED, "--budget", budget]
    return Work(
        ["tune", "hard", "--counter", "hmtc", *words],
        lambda: pigsim.tune("hard", "hmtc", budget=budget, **seeds),
    )


@job("s labelled", sizes=(20, 120, 1_200), functions=["calibrate"])
def calibrate(seconds, folder):
    path, _ = labelled(folder, seconds)
    return Work(["calibrate", path, "--out", "fit.toml"], lambda: pigsim.calibrate(path))
