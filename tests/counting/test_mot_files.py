import contextlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tiny_tracks import GATE, wandering

from pigsim.api.count import count, count_several
from pigsim.counting.errors import InputError
from pigsim.counting.gate import GateSpec
from pigsim.counting.io.box_files import read_boxes, write_boxes
from pigsim.counting.io.sequence_info import read_info, write_info
from pigsim.counting.tables import Detections, Tracks
from pigsim.sim.recorded import read_clip

ROWS = [
    "1,7,10.5,20,30,40,0.9,-1,-1,-1",
    "1,8,50,60.25,30,40,0.8,-1,-1,-1",
    "3,7,12,25,30,40,0.7,-1,-1,-1",
]
CLEAN = "\n".join(ROWS) + "\n"
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"


def laid_out(header, row):
    """The clean rows under another header, as the format `row` writes them."""
    lines = [header]
    for index, text in enumerate(ROWS):
        frame, pig, x, y, w, h, score = map(float, text.split(",")[:7])
        box = {
            "x": x,
            "y": y,
            "w": w,
            "h": h,
            "x2": x + w,
            "y2": y + h,
            "cx": x + w / 2,
            "cy": y + h / 2,
        }
        lines.append(row.format(index=index, frame=int(frame), pig=int(pig), score=score, **box))
    return "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="pigs é 1.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_boxes(tmp_path / name, 30)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        HEADER + CLEAN,
        "0,1,2,3,4,5,6,7,8,9\n" + CLEAN,
        "Frame No.,Track ID,x (px),y (px),w,h,Confidence,class,y,z\n" + CLEAN,
        "Pigs seen from the left wall in barn 3\n# frame id x y w h conf\n" + CLEAN,
        "2026-05-01 barn 3\n\n" + HEADER.upper() + CLEAN,
        CLEAN.replace("\n", "\n\n,,,,,,,,,\n"),
        "\n".join([ROWS[2], ROWS[0], ROWS[1]]),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        "".join(",".join(f'"{cell}"' for cell in row.split(",")) + "\n" for row in ROWS),
        "".join(",".join(f"{float(c):.6e}" for c in row.split(",")) + "\n" for row in ROWS),
        CLEAN.replace("-1\n", '"-1\n', 1),
        CLEAN.replace("\n", "\t# checked\n\t# so far\n"),
        "barn 3 camera 2 on 2 1 2027 at 9\n" + CLEAN,
        "".join(f"\t{row}\n" for row in ROWS).replace(",", "\t"),
        "".join(f";;{row}\n" for row in ROWS).replace(",", ";"),
        "".join(row.replace("-1,-1,-1", f"{n}.25,7.5\n") for n, row in enumerate(ROWS)),
        "frame width 1920 height 1080 fps 30\n" + CLEAN,
        CLEAN.replace("0.9", "90").replace("0.8", "80").replace("0.7", "70"),
        laid_out("frame,id,x1,y1,x2,y2,conf", "{frame},{pig},{x},{y},{x2},{y2},{score}"),
        laid_out("id,frame,x,y,w,h,score", "{pig}.0,{frame}.0,{x},{y},{w},{h},{score}"),
        laid_out("# frame id top left h w conf", "{frame} {pig} {y} {x} {h} {w} {score}"),
        laid_out("frame;id;x;y;w;h;cls;conf", "{frame};{pig};{x};{y};{w};{h};0;{score}"),
        laid_out("frame,id,cx,cy,w,h,conf", "{frame},{pig},{cx},{cy},{w},{h},{score}"),
        laid_out(
            "frame,id,x,y,w,h,x1,y1,x2,y2,conf",
            "{frame},{pig},{cx},{cy},{w},{h},{x},{y},{x2},{y2},{score}",
        ),
        laid_out("frame,id,x,y,w,h,conf,pig_id", "{frame},{pig},{x},{y},{w},{h},{score},0"),
        laid_out("frame,id,x,y,w,h,conf,track", "{frame},{index},{x},{y},{w},{h},{score},{pig}"),
        laid_out("id,frame,pig_id,x,y,w,h,conf", "{index},{frame},{pig},{x},{y},{w},{h},{score}"),
        laid_out(f",{HEADER}", "{index},{frame},{pig},{x},{y},{w},{h},{score},-1,-1,-1"),
        laid_out("\t0\t1\t2\t3\t4\t5\t6", "{index}\t{frame}\t{pig}\t{x}\t{y}\t{w}\t{h}\t{score}"),
        laid_out(
            "id,file,frame,width,height,xmin,ymin,xmax,ymax,confidence,track_id",
            '{index},"barn 3, west.mp4",{frame},1920,1080,{x},{y},{x2},{y2},{score},{pig}',
        ),
        laid_out(  # supervision's CSVSink
            "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index",
            "{x},{y},{x2},{y2},0,{score},{pig},pig,{frame}",
        ),
    ],
)
def test_ordinary_files_give_the_clean_result(read, text):
    tracks = read(text)
    assert tracks.frames.sizes.tolist() == [2, 0, 1]
    assert tracks.track_id.tolist() == [7, 8, 7]
    assert tracks.score.tolist() == [0.9, 0.8, 0.7]
    assert tracks.xyxy_px[:2].tolist() == [[10.5, 20, 40.5, 60], [50, 60.25, 80, 100.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "4,7,abc,1,1,1,1\n", "line 4: left 'abc' is not a number"),
        (HEADER + "\n" + CLEAN + "4,7,nan,1,1,1,1\n", "line 6: the box and score must be finite"),
        (CLEAN + "4,7,1,1,-5,1,1\n", "line 4: .* no negative width"),
        (CLEAN + "4,7,1\n", "line 4: 3 columns"),
        (CLEAN + "4.5,7,1,1,1,1,1\n", "line 4: frame 4.5 is not a whole number"),
        (CLEAN + "1700000000,7,1,1,1,1,1\n", "line 4: frame 1700000000 is not .* 20,000,000"),
        ("1;7;1.686;20,5;30;40;0,9\n", "line 1: left '1.686' has a thousands separator"),
        ('1,7,"1,686",20.5,30,40,0.9\n', "line 1: left '1,686' has a thousands separator"),
        (CLEAN + "#REF!,7,1,1,5,5,1\n", "line 4: frame '#REF!' is not a number"),
        ("l,7,1,1,5,5,1\n" + CLEAN, "line 1: frame 'l' is not a number"),
        ("0,pig,7,1,1,5,5\n", "line 1: id 'pig' is not a number"),  # DarkLabel's own order
        (
            "frame,class,x1,y1,x2,y2\n1,pig,1,1,5,5\n1,person,1,1,5,5\n",
            "'person', 'pig'.*--classes",
        ),
        (",1,1,1,5,5,1\n2,1,1,1,5,5,1\n", "line 1: frame '' is not a number"),
        ("1,1,1,1,5,5,1,1,1.0\n1,2,1,1,5,5,1,2,1.0\n", "several classes"),  # as CVAT exports
        ("frame,id,x,y,w,h,conf,cls\n1,,1,1,5,5,1,0\n1,,1,1,5,5,1,3\n", "several classes"),
        ("1,2,3\n", "line 1: too few columns"),
        ("frame,id,x1,y1,x2,y2,score\n" + CLEAN, "line 1: .* a name for every column"),
        ("picture,x1,y1,x2,y2\n1,10,20,30,40\n", "line 1: .* among them frame"),
        (CLEAN * 9000 + "4,7,1,1,-5,1,1\n", "line 27001: .* no negative width"),
        (CLEAN * 20 + "1" * 400_000, "line 61: too long"),
        (CLEAN + "\0" * 20, "line 4: 1 columns"),
        ("no pigs here\n", "no MOTChallenge rows"),
        ("1,-1,1,1,1,1,1\n" * 1001, "frame 1 has 1001 boxes"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_bad_files_are_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_ids_of_minus_one_mean_detections(read):
    assert isinstance(read("1,-1,1,1,5,5,0.5\n"), Detections)
    assert isinstance(read("1,-1,1,1,5,5,0.5\n1,2,1,1,5,5,0.5\n"), Tracks)


def test_a_missing_or_empty_id_means_no_track(read):
    found = read("frame,left,top,width,height,conf\n1,10,20,30,40,0.9\n")
    assert isinstance(found, Detections)
    assert found.xyxy_px.tolist() == [[10, 20, 40, 60]]
    text = "frame,x1,y1,x2,y2,track_id\n1,1,1,5,5,\n2,1,1,5,5,None\n3,1,1,5,5,4.0\n"
    assert read(text).track_id.tolist() == [-1, -1, 4]


def test_scores_that_are_no_percentages_are_kept(read):
    assert read("1,-1,1,1,5,5,3.1\n1,-1,1,1,5,5,0.5\n").score.tolist() == [3.1, 0.5]


def test_a_long_file_keeps_every_row(read):
    tracks = read("".join(f"{n};{n % 9};{n},5;1;5;5\n" for n in range(1, 40_001)))
    assert np.array_equal(tracks.xyxy_px[:, 0], np.arange(1, 40_001) + 0.5)


def walkers(tmp_path, row, frames=range(1, 181), counter="hmtc"):
    """Three pigs that walk through the picture, and whose boxes its edges cut off."""
    lines = []
    for frame in frames:
        for pig in range(3):
            top, bottom = np.clip(np.array([-150, 10]) + 6 * frame, 0, 1080)
            box = {
                "x": 400 * pig + 400,
                "y": top,
                "w": 60,
                "h": bottom - top,
                "cy": (top + bottom) / 2,
            }
            lines.append(row.format(frame=frame, pig=pig, number=len(lines), **box))
    (tmp_path / "boxes.txt").write_text("\n".join(lines))
    return count(tmp_path / "boxes.txt", counter=counter, frame_size_px=(1920, 1080), fps=30)


def test_a_detector_that_ran_on_every_third_frame_counts_the_same(tmp_path):
    row = "{frame},-1,{x},{y},{w},{h},0.9"
    strided = walkers(tmp_path, row, range(2, 181, 3))
    assert strided.forward == walkers(tmp_path, row).forward == 3
    assert (strided.frames, strided.gate.fps) == (60, 10)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{frame},{pig},{x},{cy},{w},{h},0.9", "look like centres"),
        ("{frame},0,{x},{y},{w},{h},0.9", "ids repeat within frames"),
        ("{frame},{x},{y},{w},{h},0.9", "id column is missing"),
    ],
)
def test_columns_that_would_be_misread_are_refused(tmp_path, row, message):
    assert walkers(tmp_path, "{frame},{pig},{x},{y},{w},{h},0.9").forward == 3
    with pytest.raises(InputError, match=message):
        walkers(tmp_path, row)


@pytest.mark.parametrize(
    "row",
    [
        "{frame},{number},{x},{y},{w},{h},0.9",  # a new id in every frame
        "{frame},{pig},{x},{cy},1,1,0.9",  # a centroid tracker's points
    ],
)
def test_odd_tracks_that_can_be_counted_are_not_refused(tmp_path, row):
    found = walkers(tmp_path, row, counter="ledger")
    assert (found.forward, found.backward) == (3, 0)


def test_a_box_half_its_width_from_the_edge_is_not_taken_for_a_centre(tmp_path):
    rows = (f"{frame},1,50,{100 + 8 * frame},100,200\n" for frame in range(1, 106))
    (tmp_path / "boxes.txt").write_text("".join(rows))
    assert count(tmp_path / "boxes.txt", frame_size_px=(1920, 1080), fps=30).forward == 1


def test_labels_whose_ids_never_last_are_refused(tmp_path):
    write_info(tmp_path, "pigs", GATE, 60)
    (tmp_path / "gt").mkdir()
    rows = (f"{frame},{frame},400,{10 * frame},60,160\n" for frame in range(1, 61))
    (tmp_path / "gt" / "gt.txt").write_text("".join(rows))
    with pytest.raises(InputError, match="no id lasts"):
        read_clip(tmp_path)


def test_a_class_that_is_not_given_is_no_second_class(read):
    assert len(read("1,1,1,1,5,5,1,1,1\n2,1,1,1,5,5,1,-1,-1\n3,1,1,1,5,5,1\n")) == 3
    assert len(read("frame,id,x,y,w,h,class\n1,1,1,1,5,5,pig\n2,1,1,1,5,5,\n")) == 2


def test_missing_scores_are_full(read):
    assert read("1,-1,1,1,5,5\n").score.tolist() == [1]
    assert read("1,-1,1,1,5,5,-1,-1,-1,-1\n").score.tolist() == [1]


def test_large_ids_keep_their_digits(read):
    assert read(f"1;{2**62 + 1};1,5;1;5;5\n").track_id.tolist() == [2**62 + 1]


def test_labels_flagged_to_be_ignored_are_left_out(read):
    assert read("1,1,1,1,5,5,1,1,1\n1,2,1,1,5,5,0,7,1\n", "gt.txt").track_id.tolist() == [1]
    header = "frame,id,x,y,w,h,conf,class,visibility\n"
    assert len(read(header + "1,1,1,1,5,5,1,1,1\n1,2,1,1,5,5,0,7,1\n")) == 1


def test_a_file_with_no_rows_has_no_boxes(read):
    assert len(read("")) == len(read(HEADER)) == 0


def test_quoted_facts_are_read(tmp_path):
    (tmp_path / "seqinfo.ini").write_text('[Sequence]\nframeRate="25"\ncountingLine="0, 9,640,9"')
    info = read_info(tmp_path)
    assert (info.spec.fps, info.spec.line) == (25, (0, 9, 640, 9))


def test_a_folder_survives_writing_and_reading(tmp_path):
    tracks = wandering(2)
    write_info(tmp_path, "100% pigs", GATE, 200)
    write_boxes(tmp_path / "det" / "det.txt", tracks)
    info = read_info(tmp_path / "det" / "det.txt")
    again = read_boxes(tmp_path / "det" / "det.txt", info.spec.fps, info.frame_count)
    assert info.gate(tmp_path, GateSpec()) == GATE
    assert len(again.frames) == 200
    assert np.array_equal(again.xyxy_px, tracks.xyxy_px)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('09,;.-e"# \t\n\r\0nafi', max_size=6))
def test_a_damaged_file_is_read_or_refused(read, position, removed, inserted):
    with contextlib.suppress(InputError):
        table = read(CLEAN[:position] + inserted + CLEAN[position + removed :])
        assert np.isfinite(table.xyxy_px).all()


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\npigsimVersion=3\n")
    with pytest.raises(InputError, match="Upgrade pigsim"):
        read_info(tmp_path)


def test_a_loop_of_links_is_no_crash(tmp_path):
    (loop := tmp_path / "loop.txt").symlink_to(loop)
    assert "no such file" in count_several([loop]).failures[str(loop)]
    write_info(tmp_path, "pigs", GATE, 200)
    write_boxes(loop, wandering(2))
    assert count_several([loop]).counts[0].frames == 200
