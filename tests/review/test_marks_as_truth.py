"""Files of marks, typed by hand, in `compare`, `check`, `tune` and `calibrate`."""

import json
from pathlib import Path

import numpy as np
import pytest
from tiny_tracks import tracks_of, walk

import pigsim
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.box_files import write_boxes
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.tables import Crossings, Frames
from pigsim.harness.scoring.score import score_events, score_reported
from pigsim.harness.trials.case import Case, load_case, save_case
from pigsim.inputs.corridor_logs import saved_log
from pigsim.inputs.sources import resolve_source
from pigsim.reviewing.marks import Mark, truth_of
from pigsim.sim.clip import Clip

TYPED = "mark,time_s,end_s\nwatched\nforward,1.0\nforward,1.6\nbackward,2\nforward,3.1\n"
HOUR = Frames.steady(1, [0] * 3601)


def score(cli, text, name="ramp.mp4.marks.csv", *options):
    Path(name).write_text(text, encoding="utf-8", newline="")
    done = cli("compare", name, "--counter", "ledger", "--json", "-", *options)
    assert done.status == 0, done.err
    return json.loads(done.out)["counters"][0]


def forward_at(*times_s):
    ones = np.ones(len(times_s))
    return Crossings(np.array(times_s), np.array(times_s), ones, ones)


def marked(spans_s, *times_s):
    spans = [Mark("watched", *span_s) for span_s in spans_s]
    return truth_of((*spans, *(Mark("forward", time_s) for time_s in times_s)), HOUR)


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        "\ufeffMonday;;\r\n\r\nTime (s);Mark;End S;Note\r\n0;Watched;4;all\r\n0:01;FORWARD;;\r\n"
        "1,6;forward;;limps\r\n;;;\r\n00:00:02,0;backward;;\r\n0:03.1; forward ;;\r\n",
    ],
    ids=["clean", "spreadsheet"],
)
def test_a_typed_file_gives_an_accuracy_with_an_interval(cli, ramp, text):
    found = score(cli, text)
    assert (found["required_forward"], found["required_backward"]) == (3, 1)
    assert (found["accuracy"], found["missed"], found["extra"]) == (1, 0, 0)
    assert found["accuracy_interval"][0] < found["accuracy_interval"][1] == 1


def test_single_events_are_matched_and_listed(cli, ramp):
    found = score(cli, TYPED.replace("backward,2\n", "") + "forward,2\n")
    assert (found["missed"], found["extra"], found["accuracy"]) == (1, 1, 0.5)
    result = pigsim.compare("ramp.mp4.marks.csv", "ledger", why=True, report="page.html")
    assert sorted((m.miscount.kind, m.miscount.direction) for m in result.miscounts) == [
        ("extra", -1),
        ("missed", 1),
    ]


def test_a_check_needs_the_saved_boxes_and_not_the_video(cli, ramp):
    Path("ramp.mp4.marks.csv").write_text(TYPED)
    assert cli("check", "ramp.mp4.marks.csv", "--counter", "hmtc", "--update").status == 0
    Path(ramp).unlink()
    assert cli("check").status == 0
    done = cli("check", "--counter", "oneway")
    assert (done.status, "a pig missed, going backward" in done.out) == (1, True)


def test_a_video_that_was_never_reviewed_is_detected_once(cli, ramp, squares_model, monkeypatch):
    monkeypatch.setattr("pigsim.edge.detector.BUNDLED_DETECTOR", squares_model.model)
    Path(ramp).rename("new.mp4")
    text = TYPED.replace("end_s\nwatched", "end_s,video\nwatched,,,new.mp4")
    assert score(cli, text, "truth.csv", "--line", "0,96,320,96")["accuracy"] == 1
    assert Path("new.mp4.review/boxes.npz").exists()


def test_marks_may_speak_of_a_log_of_boxes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_boxes("log.txt", tracks_of({1: walk(105, 795)}))
    text = "mark,time_s\nwatched\nforward,0.5\n"
    found = score(cli, text, "log.txt.marks.csv", "--size", "1920x1080", "--fps", "30")
    assert (found["required"], found["accuracy"]) == (1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TYPED.replace("watched\n", ""), "no span was watched in full"),
        (TYPED + "foward,3\n", "line 7: mark 'foward': Did you mean"),
        (TYPED + "forward,3,4\n", "line 7: a crossing has one time"),
        (TYPED + "forward,soon\n", "line 7: time_s: 'soon' is no time"),
        (TYPED + 'forward,"1,234"\n', "may or may not be thousands"),
        (TYPED + "forward,01:30:00\n", "a mark is at 5400 s, and the video ends at 3.9 s"),
        (TYPED + "watched,3,2\n", "line 7: the span ends before it starts"),
        ("mark,time_s,until\nwatched,0,2\n", "line 2: end_s is empty"),
        ("mark,time_s,Track Id\nforward,1,x\n", "track_id 'x' is not a whole number"),
        ("mark,time_s,version\nwatched,,2\n", "a newer pigsim wrote it"),
        ("when,what\n1,forward\n", "needs a row with the headings mark,time_s"),
    ],
)
def test_a_bad_file_names_the_cause(cli, ramp, text, message):
    Path("ramp.mp4.marks.csv").write_text(text)
    done = cli("compare", "ramp.mp4.marks.csv")
    assert (done.status, message in done.err) == (2, True), done.err


def test_only_watched_spans_are_judged():
    truth = marked([(100, 200)], 50, 100.2, 150, 300)
    # Counted just before the span, unwatched, a pig from just outside, and then a true extra.
    found = score_events(truth, forward_at(99.8, 20, 199.5, 150.4, 170))
    assert (found.required, found.missed, found.extra, found.errors) == (2, 0, 1, 1)


def test_a_half_crossing_may_be_counted_both_ways_or_not_at_all():
    half, whole = Mark("half", 10, 10.5, 7), (Mark("watched", 0), Mark("forward", 20))
    ways = Mark("forward", 10, None, 7), Mark("backward", 10.5, None, 7)
    there_and_back = Crossings(*[np.array([10, 10.5, 20])] * 2, np.array([1, -1, 1]), np.ones(3))

    def errors(*marks):
        counts = forward_at(20), there_and_back, forward_at(10, 20)
        return [score_events(truth_of((*whole, *marks), HOUR), each).errors for each in counts]

    assert errors(half) == errors(half, *ways) == [0, 0, 1]
    assert errors() == errors(half, ways[0]._replace(kind="not forward")) == [0, 2, 1]


def test_a_case_keeps_the_spans_that_were_watched(tmp_path):
    boxes = tracks_of({1: walk(105, 795)})
    clip = Clip("a", 0, Gate.across((1920, 1080), 30), marked([(0, 9), (100, 200)], 150), boxes)
    truth = load_case(save_case(Case(clip), tmp_path / "a.case.json")).clip.truth
    events = forward_at(0, 50, 170)
    assert score_events(truth, events) == score_events(clip.truth, events)
    assert (score_events(truth, events).extra, truth.unseen_s) == (2, 3491)


def test_errors_that_lie_far_apart_do_not_cancel():
    found = score_events(marked([(0, None)], 10, 1000), forward_at(10, 3000))
    assert (found.clips, found.exact_clips, found.errors, found.net_error) == (1, 0, 2, 0)


def test_totals_alone_are_judged_only_if_nothing_was_left_unseen():
    whole = truth_of((Mark("watched", 0, 9), Mark("skipped", 9, 3600), Mark("forward", 5)), HOUR)
    assert score_reported(whole, (2, 0)).errors == 1
    assert score_events(whole, forward_at(3600, 3600), np.inf).errors == 1
    with pytest.raises(pigsim.InputError, match="3591 s of a marked video were not watched"):
        score_events(marked([(0, 9)], 5), forward_at(3600), np.inf)


def test_tune_reports_on_the_half_that_it_did_not_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip = pigsim.simulate("paper/4", 0)
    write_boxes("log.txt", clip.observed)
    ways = np.where(clip.truth.direction > 0, "forward", "backward")
    rows = [f"{way},{at:.2f}" for way, at in zip(ways, clip.truth.time_s, strict=True)]
    Path("log.txt.marks.csv").write_text("\n".join(["mark,time_s", "watched", *rows]))
    camera = {"frame_size_px": clip.gate.frame_size_px, "fps": clip.gate.fps}
    tuning = pigsim.tune("log.txt.marks.csv", "hmtc", budget=2, workers=1, **camera)
    assert tuning.searched == (("log.txt.marks.csv (first half)", 0),)
    reported = tuning.gains[0].shipped.score
    assert 0.3 * len(rows) < reported.required < 0.5 * len(rows)
    assert reported.errors == 0


def test_calibrate_takes_the_marks_as_its_truth(cli, ramp):
    Path("ramp.mp4.marks.csv").write_text(TYPED)
    log = saved_log(resolve_source("ramp.mp4.marks.csv"), GateSpec(), BoxLayout())
    assert (log.name, log.gate.line_px, log.marked.forward) == ("ramp", (0, 96, 320, 96), 3)
