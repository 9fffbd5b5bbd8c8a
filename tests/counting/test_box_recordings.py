"""A box file is read right, refused with the option that settles it, or counted as uncertain."""

import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest

from pigsim.api.count import count
from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.io.recording import files_of, holds_boxes, read_recording
from pigsim.counting.io.sequence_info import read_info, write_info
from pigsim.counting.tables import NO_ID, Detections

SPEC = GateSpec((480, 540, 480, 0), (960, 540), 25)
PLAIN = "{frame},{pig},{x},{y},{w},{h},0.9"
DETECTED = "{frame},-1,{x},{y},{w},{h},0.9"


def herd(pigs=6, every=30, first=1, kinds=()):
    """Pigs that walk from left to right in 107 frames, each in a lane of its own."""
    rows = [
        {"frame": first + every * pig + k, "pig": pig + 1, "x": x, "y": 20 + 85 * (pig % 6)}
        | {"w": 110, "h": 50, "kind": kinds[pig] if pig < len(kinds) else "pig"}
        for pig in range(pigs)
        for k, x in enumerate(range(0, 850, 8))
    ]
    return sorted(rows, key=lambda row: row["frame"])


@pytest.fixture
def saved(tmp_path):
    def save(rows, form=PLAIN, header=""):
        lines = (form(row) if callable(form) else form.format(**row) for row in rows)
        (tmp_path / "boxes.csv").write_text("\n".join([header, *lines, ""]).lstrip("\n"))
        return tmp_path / "boxes.csv"

    return save


def counted(path, columns=None, classes=None, spec=SPEC):
    line, size_px, fps = astuple(spec)
    return count(path, line, frame_size_px=size_px, fps=fps, columns=columns, classes=classes)


def is_exactly(pigs, path, columns=None, classes=None):
    found = counted(path, columns, classes)
    assert (found.forward, found.backward, found.gaps, found.warnings) == (pigs, 0, (), ())
    return True


def refusal(path, columns=None, classes=None):
    with pytest.raises(InputError) as error:
        counted(path, columns, classes)
    return str(error.value)


@pytest.mark.parametrize("mark", [-0.1, -1, 0])
@pytest.mark.parametrize("pig", ["{pig}", "-1"])
@pytest.mark.parametrize("ending", ["", ",1,1"])
def test_a_box_with_no_score_has_the_usual_one(saved, mark, pig, ending):
    rows = [row | {"score": mark if row["frame"] % 5 else 0.8} for row in herd()]
    path = saved(rows, "{frame}," + pig + ",{x},{y},{w},{h},{score}" + ending)
    assert read_recording(path, SPEC).boxes.score.tolist() == [0.8] * len(rows)
    assert is_exactly(6, path)


def test_a_detectors_own_negative_scores_are_kept(saved):
    rows = [row | {"score": row["frame"] % 7 / 2 - 0.5} for row in herd()]
    path = saved(rows, "{frame},-1,{x},{y},{w},{h},{score}")
    assert read_recording(path, SPEC).boxes.score.tolist() == [row["score"] for row in rows]


@pytest.mark.parametrize(
    "spelled",
    [
        lambda pig: 2**53 + pig,
        lambda pig: 2**64 - 2 - pig,
        lambda pig: f"cam2-{pig:04x}",
        lambda pig: f"{pig}e{pig}f0a9c",
    ],
)
@pytest.mark.parametrize("none", [2**64 - 1, 2**32 - 1, "1.84467E+19", ""])
def test_ids_of_any_size_or_spelling_stay_distinct(saved, spelled, none):
    rows = [row | {"pig": spelled(row["pig"]) if row["x"] > 20 else none} for row in herd()]
    ids = read_recording(saved(rows), SPEC).boxes.track_id
    assert ((ids == NO_ID).sum(), len(set(ids) - {NO_ID})) == (18, 6)
    assert is_exactly(6, saved(rows))


def test_ids_that_lost_their_digits_are_refused(saved):
    assert "all its digits" in refusal(saved([row | {"pig": "9.22337E+18"} for row in herd()]))


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
@pytest.mark.parametrize("steps", [(9, 10), (3, 4, 7), (5, 6, 8, 12), (1, 2, 3)])
def test_frames_that_a_slow_device_skipped_were_not_seen(saved, form, steps):
    seen = set(np.cumsum(np.random.default_rng(1).choice(steps, 2000)))
    rows = [row for row in herd(3) + herd(3, first=1000) if row["frame"] in seen]
    recording = read_recording(saved(rows, form), SPEC)
    assert recording.gate.fps == pytest.approx(25 / np.mean(steps), rel=0.3)
    # The idle spell between the groups is empty at the device's pace.
    idle = recording.boxes.frames.index[recording.boxes.frames.sizes == 0]
    assert ((idle > 200) & (idle < 950)).sum() == pytest.approx(30 * recording.gate.fps, rel=0.3)
    assert is_exactly(6, saved(rows, form))


def test_a_device_that_slows_down_loses_no_pig(saved):
    rows = herd(3) + [row for row in herd(6, first=300) if row["frame"] % 21 in (0, 10)]
    assert is_exactly(9, saved(rows, DETECTED))


def test_an_idle_corridor_with_phantoms_keeps_every_frame(saved):
    rng = np.random.default_rng(2)
    phantoms = [
        {"frame": frame, "x": rng.integers(800), "y": rng.integers(480), "w": 110, "h": 50}
        for frame in np.unique(rng.integers(300, 3000, 200))
    ]
    path = saved(herd() + phantoms, DETECTED)
    assert counted(path).frames == phantoms[-1]["frame"]
    assert is_exactly(6, path)


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
@pytest.mark.parametrize(("pigs", "last"), [(12, 100), (12, 230), (1, 150)])
def test_a_hole_in_the_rows_while_pigs_are_in_view_is_a_gap(saved, form, pigs, last):
    rows = herd(pigs, every=20) + herd(1, first=500)
    first = 60 if pigs > 1 else 40
    found = counted(saved([row for row in rows if not first < row["frame"] < last], form))
    (gap,) = found.gaps
    assert gap.start_s == (first - 1) / 25
    assert gap.end_s >= (last - 1) / 25


def test_rows_that_end_before_the_recording_does_leave_a_gap(saved, tmp_path):
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nseqLength=400\n")
    assert is_exactly(6, saved(herd()))
    (gap,) = counted(saved([row for row in herd() if row["frame"] <= 101])).gaps
    assert gap[:2] == (4, 399 / 25)


def test_a_lone_pig_that_is_hidden_and_seen_again_is_no_gap(saved):
    assert is_exactly(1, saved([row for row in herd(1) if not 38 < row["frame"] < 70]))


def with_person(form):
    rows = herd(kinds=["pig", "pig", "person"])
    return [row | {"number": int(row["kind"] == "person")} for row in rows], form


@pytest.mark.parametrize("start", [PLAIN, DETECTED])
@pytest.mark.parametrize(
    ("ending", "headings", "wanted"),
    [
        (",{kind}", "", "Pig"),
        (",{number}", "", 0),
        (",-1,{number},-1", "", "0"),
        (",{number}.0,0.5", "", "0"),
        (",{kind}", "tier", "pig"),
        (",7,{number}", "class_id,sort", "0"),
        (",{number},{kind}", "class,name", "pig,sow"),
        (",{number},{kind}", "class,name", "0"),
    ],
)
def test_a_person_in_any_column_is_refused_until_the_pigs_are_named(
    saved, start, ending, headings, wanted
):
    path = saved(*with_person(start + ending), headings and f"frame,id,x,y,w,h,conf,{headings}")
    assert "--classes" in refusal(path)
    assert is_exactly(5, path, classes=wanted)


def test_a_class_for_each_track_is_not_taken_for_ear_tags(saved):
    path = saved(herd(4, kinds=["pig", "dog", "person", "cart"]), PLAIN + ",{kind}")
    assert "--classes" in refusal(path)


def test_a_class_in_the_scores_place_is_refused_until_it_is_named(saved):
    path = saved(*with_person("{frame},{pig},{x},{y},{w},{h},{number}"))
    assert "--columns" in refusal(path)
    assert is_exactly(5, path, "frame,id,x,y,w,h,class", 0)
    assert is_exactly(1, path, "frame,id,x,y,w,h,flag")
    assert is_exactly(6, path, "frame,id,x,y,w,h")


@pytest.mark.parametrize(
    "cell",
    [
        lambda row: "left" if row["x"] < 420 else "right",
        lambda row: f"DK{row['pig']}",
        lambda row: f"10:00:{row['frame'] // 25:02d}",
        lambda row: f"{row['frame']}.jpg",
        lambda row: row["x"] / 1000,
    ],
)
def test_a_column_that_is_plainly_no_class_is_passed_over(saved, cell):
    assert is_exactly(6, saved(herd(), lambda row: f"{PLAIN.format(**row)},{cell(row)}"))


@pytest.mark.parametrize(
    ("form", "wanted", "message"),
    [
        (PLAIN + ",{kind}", "hog", "It has 'person', 'pig'"),
        (PLAIN + ",{kind}", "pig,persno", "Did you mean 'person'"),
        (PLAIN + ",-1,-1,-1", "pig", "It has no classes"),
        (PLAIN + ",{number},{number},-1", "0", "column 8 or column 9"),
    ],
)
def test_classes_that_do_not_fit_the_file_are_refused(saved, form, wanted, message):
    assert message in refusal(saved(*with_person(form)), classes=wanted)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("frame,id,x,y,w,hight", "'hight' is unknown"),
        ("frame,id,id,x,y,w,h", "given twice"),
        ("frame,id,x,y", "needs frame"),
    ],
)
def test_columns_that_make_no_sense_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        BoxLayout.of(columns, None)


@pytest.mark.parametrize(
    "header", ["Spur;Quelle;Bild;Links;Oben;Breite;Höhe", "id;source;picture;x;y;w;h"]
)
def test_headings_that_are_not_known_need_columns(saved, header):
    path = saved(herd(), "{pig};3;{frame};{x};{y};{w};{h}", header)
    assert "--columns" in refusal(path)
    assert is_exactly(6, path, ["id", "skip", "frame", "left", "top", "width", "height"])


def test_a_heading_that_may_be_the_score_needs_columns(saved):
    assert "may not be the score" in refusal(saved(herd(), PLAIN, "frame,id,x,y,w,h,sureness"))


def test_shares_of_the_frame_are_read_once_their_form_is_named(saved):
    def form(row):
        return f"{row['frame']},{row['pig']},{(row['x'] + 55) / 960},{row['y'] / 540},0.11,0.09"

    assert "--columns" in refusal(saved(herd(), form))
    assert is_exactly(6, saved(herd(), form), "frame,id,cx,cy,w,h")
    assert is_exactly(6, saved(herd(), form, "frame,id,x_center,y_center,w,h"))


@pytest.mark.parametrize(
    ("heading", "stamp", "column"),
    [
        ("", lambda frame: 40 * frame, "time_ms"),
        ("frame", lambda frame: 40 * frame + frame % 3, "time_ms"),
        ("", lambda frame: 1_790_000_000 + frame / 25, "time_s"),
        ("time", lambda frame: frame / 25, "time_s"),
    ],
)
@pytest.mark.parametrize("form", [PLAIN, DETECTED])
def test_times_in_place_of_frames_are_read_once_their_unit_is_named(
    saved, heading, stamp, column, form
):
    rows = [row | {"frame": stamp(row["frame"])} for row in herd()]
    path = saved(rows, form, heading and f"{heading},id,x,y,w,h,conf")
    assert "--columns" in refusal(path)
    assert is_exactly(6, path, f"{column},id,x,y,w,h,score")
    path = saved(rows, form, f"{column},id,x,y,w,h,conf")
    assert counted(path).frames == herd()[-1]["frame"]


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
def test_whole_seconds_in_place_of_frames_are_refused(saved, form):
    rows = [row | {"frame": row["frame"] // 25} for row in herd()]
    assert "seconds" in refusal(saved(rows, form))


def test_ids_that_never_last_are_passed_over(saved):
    for ids in (lambda n: n, lambda n: 7 if n == 50 else -1):
        path = saved([row | {"pig": ids(n)} for n, row in enumerate(herd())])
        assert isinstance(read_recording(path, SPEC).boxes, Detections)
        assert is_exactly(6, path)


def test_pigs_that_cross_with_no_id_are_never_lost_in_silence(saved):
    def without_ids(*pigs):
        return saved([row | {"pig": -1} if row["pig"] in pigs else row for row in herd()])

    assert "--columns" in refusal(without_ids(2, 3, 4, 5, 6))
    assert is_exactly(6, without_ids(2, 3, 4, 5, 6), "frame,skip,x,y,w,h,score")
    found = counted(without_ids(2))
    assert (found.forward, [gap.reason for gap in found.gaps]) == (
        5,
        ["a box with no id crossed the line"],
    )


def test_an_id_that_lapses_at_the_line_is_no_gap(saved):
    rows = [row | {"pig": -1} if 400 < row["x"] < 450 else row for row in herd()]
    assert is_exactly(6, saved(rows))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "order",
    [
        lambda row: row["pig"],
        lambda row: -row["pig"],
        lambda row: row["y"] % 200,
        lambda row: hash((row["frame"], row["pig"])),
    ],
)
def test_ids_that_are_places_in_the_frame_are_refused(saved, first, order):
    rows = herd()
    for frame in {row["frame"] for row in rows}:
        in_frame = sorted((row for row in rows if row["frame"] == frame), key=order)
        for place, row in enumerate(in_frame, first):
            row["place"] = place
    path = saved(rows, "{frame},{place},{x},{y},{w},{h},0.9")
    assert "only number the boxes" in refusal(path)
    assert is_exactly(6, path, "frame,skip,x,y,w,h,score")


def test_pigs_that_grow_from_slivers_at_the_edge_are_not_taken_for_places(saved):
    rows = herd(3, every=1)
    for row in rows:
        right = 4 * row["x"] + 8
        row |= {"x": max(right - 110, 0), "w": min(right, 110), "h": 30}
    assert is_exactly(3, saved([row for row in rows if row["x"] < 850]))


def test_pigs_abreast_that_swap_ids_once_are_not_taken_for_places(saved):
    rows = [row | {"pig": 3 - row["pig"]} if row["x"] > 600 else row for row in herd(2, every=0)]
    assert is_exactly(2, saved(rows))


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
@pytest.mark.parametrize(
    "clips", [(herd(), herd(4, 41)), (herd(1), herd(1, first=2)), (herd(2, 200), herd(2, 200))]
)
def test_two_clips_in_one_table_are_refused(saved, form, clips):
    assert "two recordings" in refusal(saved(clips[0] + clips[1], form))


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
def test_a_column_that_names_two_videos_is_refused(saved, form):
    rows = [row | {"video": f"barn/west/2027-01-02/camera-{row['pig'] % 2}.mp4"} for row in herd()]
    path = saved(rows, form + ",{video}", "frame,id,x,y,w,h,conf,video")
    assert "camera-1.mp4" in refusal(path)


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
@pytest.mark.parametrize(
    "order",
    [lambda row: row["pig"], lambda row: row["frame"] < 99, lambda row: hash((row["frame"],))],
)
def test_one_clip_in_another_order_is_not_taken_for_two(saved, form, order):
    assert is_exactly(6, saved(sorted(herd(), key=order), form))


@pytest.mark.parametrize("scale", [0.55, 0.7, 1.5])
def test_boxes_at_another_size_are_never_certain(saved, scale):
    def form(row):
        left, right = np.clip([1.25 * row["x"] - 100, 1.25 * row["x"] + 10], 0, 960)
        box = np.array([left, row["y"], right - left, row["h"]]) * scale
        return f"{row['frame']},{row['pig']},{','.join(map(str, box))}"

    rows = [row for row in herd() if scale < 1 or row["x"] < 500]
    (warning,) = counted(saved(rows, form)).warnings
    assert "Check --size" in warning


def test_boxes_that_something_in_the_picture_cuts_off_show_no_other_size(saved):
    rows = [
        {"frame": n, "pig": 1, "x": 300 + n, "y": 200, "w": 110 - n, "h": 50} for n in range(80)
    ]
    assert read_recording(saved(rows), SPEC).warnings == ()


@pytest.mark.parametrize("form", [PLAIN, DETECTED])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: 7200 * (frame in (1, 80, 81, 140)),
        lambda frame: -5 * (frame == 100),
        lambda frame: 1.5 * (frame // 50),
        lambda frame: -2 * (frame > 90),
    ],
)
def test_stray_stamps_and_clock_steps_change_no_time(saved, form, spoil):
    path = saved(herd(), form)
    clean = counted(path)
    times = (f"{frame},{(frame - 1) / 25 + spoil(frame)}\n" for frame in range(1, clean.frames + 1))
    path.with_suffix(".times.csv").write_text("frame,time_s\n" + "".join(times))
    assert is_exactly(6, path)
    assert counted(path).events.time_s == pytest.approx(clean.events.time_s)


@pytest.mark.parametrize("renumbered", [False, True])
def test_frames_that_a_times_file_lacks_are_a_gap(saved, renumbered):
    kept = [frame for frame in range(1, 258) if not 100 < frame <= 130]
    number = {frame: n if renumbered else frame for n, frame in enumerate(kept, 1)}
    path = saved([row | {"frame": number[row["frame"]]} for row in herd() if row["frame"] in kept])
    times = (f"{number[frame]},{frame / 25}\n" for frame in kept)
    path.with_suffix(".times.csv").write_text("frame,time_s\n" + "".join(times))
    assert counted(path).gaps == (Gap(4, 5.24, "frames are missing"),)


def test_saved_boxes_keep_every_gap(saved):
    gaps = (Gap(1.25, 2.5, 'the picture is "black" ; #1'), Gap(6.0, 7.0, "die Linse ist trüb"))
    path = saved(herd(), DETECTED)
    gate = Gate.across((960, 540), 25, SPEC.line)
    write_info(path, "pigs", gate, 300, gaps=gaps)
    found = counted(path, spec=GateSpec())
    assert (found.forward, found.gaps) == (6, gaps)
    assert files_of(path) == (path, path.with_name("boxes.csv.ini"))


def test_the_one_gap_of_version_1_is_read(tmp_path):
    text = "[Sequence]\nsourceGap=frames are missing at 12.5 s\npigsimVersion=1\n"
    (tmp_path / "seqinfo.ini").write_text(text)
    assert read_info(tmp_path).gaps == (Gap(12.5, 12.5, "frames are missing"),)


@pytest.fixture(scope="module")
def results():
    """Makes Ultralytics' own results of the herd, in which the third pig is a person."""
    engine = pytest.importorskip("ultralytics.engine.results")
    picture, rows = np.zeros((540, 960, 3), np.uint8), herd(4, first=3)

    def each_frame(is_tracked):
        for frame in range(1, rows[-1]["frame"] + 1):
            # A tracker gives no ids in a frame in which it has confirmed nothing.
            has_ids = is_tracked and frame > 3
            boxes = [
                [
                    r["x"],
                    r["y"],
                    r["x"] + 110,
                    r["y"] + 50,
                    *[r["pig"]] * has_ids,
                    0.9,
                    r["pig"] == 3,
                ]
                for r in rows
                if r["frame"] == frame
            ]
            boxes = np.array(boxes, np.float32).reshape(-1, 6 + has_ids)
            yield frame, engine.Results(picture, "", {0: "pig", 1: "person"}, boxes)

    return each_frame


@pytest.mark.parametrize("is_tracked", [False, True])
@pytest.mark.parametrize("save_conf", [False, True])
def test_an_ultralytics_save_txt_folder_is_counted(cli, results, tmp_path, is_tracked, save_conf):
    for frame, result in results(is_tracked):
        result.save_txt(tmp_path / "labels" / f"pen 2_{frame}.txt", save_conf)
    assert holds_boxes(tmp_path)
    assert "--classes" in cli("count", tmp_path, "--size", "960x540", "--fps", "25").err
    assert (counted(tmp_path, classes=0).tracker is None) == is_tracked
    assert is_exactly(3, tmp_path / "labels", classes=0)
    (tmp_path / "labels" / "pen 3_1.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    assert "different recordings" in refusal(tmp_path)


def test_a_save_txt_folder_is_counted_from_within(tmp_path, monkeypatch):
    for row in herd(pigs=1):
        (tmp_path / f"pen_{row['frame']}.txt").write_text(f"0 {row['x'] / 960 + 0.06} 0.5 0.1 0.1")
    monkeypatch.chdir(tmp_path)
    assert is_exactly(1, ".")


@pytest.mark.parametrize(("is_tracked", "normalize"), [(False, True), (True, False)])
def test_ultralytics_to_csv_tables_are_counted(results, tmp_path, is_tracked, normalize):
    tables = {frame: result.to_csv(normalize) for frame, result in results(is_tracked)}
    (path := tmp_path / "results.csv").write_text("".join(tables.values()))
    assert is_exactly(3, path, classes="pig")
    assert (counted(path, classes=0).tracker is None) == is_tracked
    header = tables[50].splitlines()[0]
    rows = (f"{frame},{row}\n" for frame, text in tables.items() for row in text.splitlines()[1:])
    path.write_text(f"frame,{header}\n{''.join(rows)}")
    assert is_exactly(3, path, classes="pig")
    path.write_text(tables[50])
    assert "which frame" in refusal(path)


def test_a_folder_of_other_text_files_holds_no_boxes(tmp_path):
    (tmp_path / "day1.txt").write_text("1,-1,10,10,50,50,0.9\n")
    (tmp_path / "day2.txt").write_text("1 1 10 10 50 50 0.9\n")
    assert not holds_boxes(tmp_path)


def test_an_idle_week_takes_no_memory_and_every_frame_of_it_is_counted(saved):
    path = saved([*herd(2), *herd(2, first=19_999_000)], DETECTED)
    tracemalloc.start()
    looks = read_recording(path, SPEC).looks
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(looks), peak_bytes < 20e6) == (19_999_136, True)
    piece = looks.between(19_998_990, 19_999_001)
    assert piece.frames.index.tolist() == list(range(19_998_990, 19_999_001))
    assert piece.frames.sizes.tolist() == [0] * 9 + [1, 1]
    result = counted(saved([*herd(2), *herd(2, first=30_000)], DETECTED))
    assert (result.frames, result.forward, result.uncertain) == (30_136, 4, False)
