"""Unmodified scripts. They are in one file so that one process imports Ultralytics for all."""

import json
import shutil
import socket
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tiny_tracks import in_lane, tracks_of, walk

import pigsim
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Gate
from pigsim.counting.people import tracks_with
from pigsim.inputs.stages import script_named

pytest.importorskip("ultralytics")

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
GATE = Gate.across((640, 360), 10)
# One pig at x 180 to 220, which is at y 100 to 160 in frame 6, and a person behind it.
PIG = tracks_of({1: in_lane(200, walk(70, 260))}, size=(40, 60), fps=10)
PERSON = tracks_of({1: in_lane(500, walk(70, 260))}, size=(60, 60), fps=10).as_detections()
BOXES = tracks_with(PIG, replace(PERSON, score=PERSON.score * 0.6))
START = """\
import sys, time, cv2, numpy as np
from ultralytics import YOLO
model, video = YOLO("absent.pt"), sys.argv[1]
capture = cv2.VideoCapture(video)
frames = (frame for _, frame in iter(lambda: capture.read() if capture.get(1) < 20 else 0, 0))
"""
READ_AHEAD = """\
import threading; got = []
reader = threading.Thread(target=got.extend, args=[frames]); reader.start(); reader.join()"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(body, settings="", start=START):
    """What a script prints for BOXES, which is net 0 if it reaches its end and has no totals."""
    ending = "" if "print(" in body else "\nprint('net 0')"
    Path("mine.py").write_text(start + textwrap.dedent(body) + ending)
    return script_named(f"script:mine.py {{video}} {{line}}{settings}").totals(GATE, BOXES)


WHOLE, TRIMMED = [180, 100, 220, 160], [180, 110, 220, 160]
CHANGES = {
    "frame.copy()": WHOLE,
    "np.array(frame)": WHOLE,
    "cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)": WHOLE,
    "np.ascontiguousarray(frame[:, :, ::-1])": WHOLE,
    "(frame * 1.2).clip(0, 255).astype(np.uint8)": WHOLE,
    "cv2.merge([cv2.createCLAHE().apply(each) for each in cv2.split(frame)])": WHOLE,
    "cv2.line(frame.copy(), (0, 100), (640, 100), (0, 0, 255), 3)[:, :300]": WHOLE,
    "cv2.resize(frame, (320, 90))": [90, 25, 110, 40],
    "cv2.resize(frame[50:, 100:], None, fx=2, fy=2)": [160, 100, 240, 220],
    "frame[120:300, 100:400].copy()": [80, 0, 120, 40],
    "frame[150:]": None,
    "frame[::2, ::2]": [90, 50, 110, 80],
    "frame[::-1]": [180, 200, 220, 260],
    "cv2.flip(frame, 1)": [420, 100, 460, 160],
    "cv2.rotate(frame, cv2.ROTATE_90_CLOCKWISE)": [200, 180, 260, 220],
    "np.rot90(frame)": [100, 420, 160, 460],
    "cv2.rotate(frame[:, 100:], cv2.ROTATE_90_COUNTERCLOCKWISE)[400:]": [100, 20, 160, 60],
    "cv2.copyMakeBorder(frame[130:], 100, 0, 10, 0, cv2.BORDER_REPLICATE)": [190, 100, 230, 130],
    "cv2.bitwise_and(frame, frame, mask=mask)": [180, 100, 200, 160],
    "cv2.rectangle(frame.copy(), (0, 0), (300, 360), (0, 0, 0), -1)": None,
    "cv2.fillPoly(frame.copy(), [np.array([(0, 0), (0, 109), (639, 109), (639, 0)])], 0)": TRIMMED,
    "cv2.rectangle(frame.copy(), (0, 0, 640, 110), (255, 255, 255), thickness=-1)": TRIMMED,
    "(np.copyto(first, frame), first)[1]": WHOLE,
}


def test_boxes_follow_what_is_done_to_a_frame():
    run(f"""
        import json
        first, *_, frame = [next(frames) for _ in range(7)]
        mask = np.zeros((360, 640), np.uint8)
        mask[:, :200] = 255
        found = [model(eval(each), classes=0)[0].boxes.xyxy.tolist() for each in {list(CHANGES)}]
        json.dump([boxes[0] if boxes else None for boxes in found], open("found.json", "w"))
    """)
    assert dict(zip(CHANGES, json.loads(Path("found.json").read_text()), strict=True)) == CHANGES


STYLES = {
    "the model's own ways": """
        model.to("cuda").fuse()
        assert not len(model(np.zeros((640, 640, 3), np.uint8), device=0, half=True)[0])
        frame = next(frames)
        assert model.names == {0: "pig", 1: "person"}
        assert model(frame)[0].boxes.cls.tolist() == [0, 1]
        assert model.predict(source=frame, conf=0.7)[0].boxes.cls.tolist() == [0]
        assert [len(each) for each in model([frame, frame], max_det=1, iou=0.5)] == [1, 1]
        plotted = model.track(frame, persist=True, show=True, save=True)[0].plot()
        import PIL.Image
        PIL.Image.Image.show = None
        model(frame)[0].show(), model(frame)[0].save()
        cv2.imshow("pigs", plotted), cv2.imwrite("pigs.jpg", plotted)
        assert cv2.waitKey(0) == -1 and plotted.shape == frame.shape
    """,
    "a video as the source": """
        stream = model.track(source=video, stream=True, vid_stride=2, tracker="botsort.yaml")
        tops = [result.boxes.xyxy[0, 1].item() for result in stream]
        assert len(tops) == 10 and tops[0] == 50
        assert model.track("rtsp://barn", classes=[0])[-1].boxes.id.tolist() == [1]
    """,
    "seeking and skipping": """
        assert [capture.get(key) for key in (3, 4, 5, 7)] == [640, 360, 10, 20]
        capture.set(cv2.CAP_PROP_POS_FRAMES, 4), capture.grab(), capture.grab(), capture.grab()
        assert capture.get(cv2.CAP_PROP_POS_MSEC) == 600
        assert model(capture.retrieve()[1])[0].boxes.xyxy[0, 1] == 100
    """,
    "supervision's video": """
        import supervision as sv
        tops = []
        def note(frame, index):
            found = sv.Detections.from_ultralytics(model(frame)[0])
            tops.append(found.xyxy[0, 1])
            return sv.BoxAnnotator().annotate(frame.copy(), found)
        sv.process_video(video, "out.mp4", note)
        with sv.VideoSink("out.mp4", sv.VideoInfo.from_video_path(video)) as sink:
            for frame in sv.get_video_frames_generator(video, stride=5, start=6):
                sink.write_frame(note(frame, 0))
        assert tops == [*range(40, 240, 10), 100, 150, 200]
    """,
    "the clock": """
        from datetime import datetime
        next(frames)
        began, date = time.time(), datetime.now()
        list(frames)
        time.sleep(3600)
        assert round(time.time() - began, 2) == 3601.9 and (datetime.now() - date).seconds == 3601
    """,
    "a camera that is waited for": """
        try:
            while True:
                if not cv2.VideoCapture(0).read()[0]:
                    time.sleep(5)
        finally:
            print("net 0")
    """,
    "totals at exit": """
        import atexit, logging
        atexit.register(logging.warning, "net 0")
        print("frame 1: 3 pigs")
        sys.exit(0)
    """,
}


@pytest.mark.parametrize("style", STYLES)
def test_scripts_run_as_people_write_them_and_write_no_pictures(style):
    assert run(STYLES[style]) == 0
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_each_clip_starts_afresh():
    Path("trackers.py").write_text("runs = []")
    body = """
        import trackers
        from ultralytics.trackers.basetrack import BaseTrack
        trackers.runs.append(1)
        print(len(trackers.runs), BaseTrack.next_id())
    """
    assert [run(body), run(body)] == [(1, 1), (1, 1)]


def test_classes_and_wording_are_settings():
    body = "print('Saw', int(model(next(frames))[0].boxes.cls.sum()), model.names[19])"
    assert run(body, ":pig_class=19:person_class=2:prints=Saw {net} pig") == 21
    assert run(body, ":pig_class=19:person_class=none:prints=Saw {net} pig") == 19
    body = "print(f'{model.names[0]}=4, {model.names[1]}=2')"
    assert run(body, ":pig_name=Sow:person_name=Man:prints=Sow={forward}, Man={backward}") == (4, 2)


def test_a_script_may_be_made_for_pigs_that_walk_up():
    Path("mine.py").write_text(
        START
        + "ys = [y for each in model(video) for _, y, *_ in each.boxes.xywh]\n"
        + "print('net', int(ys[0] > int(sys.argv[2]) > ys[-1]) if ys else 0)"
    )
    name = "script:mine.py {video} {y1}:supports.line=horizontal-up"
    settings = SMALL | {"totals.forward": 1, "totals.backward": 0, "duration_s": 8}
    score = pigsim.compare("paper/1", name, seeds=1, settings=settings).standings[0].score
    assert (score.net, score.errors) == (1, 0)


def test_a_module_in_a_package_takes_arguments_of_its_own():
    Path("farm").mkdir()
    Path("farm/step.py").write_text("STEP = 2")
    Path("farm/count.py").write_text(
        "import sys\nfrom .step import STEP\nprint(STEP * int(sys.argv[1]), sys.argv[2])"
    )
    script = script_named("script:python -m farm.count {pigs} {y1}:pigs=4")
    overlong = Gate.across((640, 360), 10, (-64, 100, 640, 210))
    assert script.totals(overlong, BOXES) == (8, 110)
    with pytest.raises(InputError, match=r"\{pigs\} has no value"):
        script_named("script:python -m farm.count {pigs}")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("model(cv2.warpAffine(next(frames), np.eye(2, 3), (9, 9)))", "cannot place the pigs"),
        ("model(np.roll(next(frames), 5, axis=0))", r"cannot place the pigs \(mine.py line 6\)"),
        ("a, b = next(frames), next(frames); a[:9] = b[9:18]; model(a)", "cannot place"),
        ("try: cv2.absdiff(next(frames), next(frames))\nexcept: pass", "cv2.absdiff"),
        ("next(frames).astype(int) - next(frames)", "compares one frame with another"),
        ("cv2.createBackgroundSubtractorMOG2()", "uses cv2.createBackgroundSubtractorMOG2"),
        ("import torch; torch.nn.ReLU()(torch.ones(1))", "runs a network other than"),
        ("YOLO('pigs-seg.pt')", "the task segment"),
        ("model(next(frames), classes=[19])", "Add :pig_class=N"),
        (
            "open('t.yaml', 'w').write('with_reid: true'); model.track(video, tracker='t.yaml')",
            "tracks by appearance",
        ),
        ("while True: capture.set(1, 0); capture.grab()", "plays its video over and over"),
        ("cv2.VideoCapture(0).set(3, 1280)", "supports.frame_size_px"),
        (f"{READ_AHEAD}; model([got[0], got[1], got[19]])", "left to chance"),
        (f"{READ_AHEAD}; model(got[:5])", "left to chance"),
    ],
)
def test_what_cannot_be_stood_in_for_is_named(body, message):
    with pytest.raises(InputError, match=message):
        run(body)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("print('net 0')", "reads no video"),
        ("import cv2; cv2.VideoCapture(0).read(); print('net 0')", "runs no Ultralytics model"),
        ("import av, sys; av.open(sys.argv[1])", "reads no video"),
    ],
)
def test_a_script_that_never_sees_the_pigs_is_refused(cli, text, message):
    Path("mine.py").write_text(text)
    done = cli("compare", "paper/1", "--script", "mine.py {video}")
    assert (done.status, message in done.err) == (2, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("model(next(frames))[0].boxes.id.int()", r"AttributeError.* frame 0 \(mine.py line 6\)"),
        ("print('net 1', flush=True); import os; os._exit(0)", "crashed: .* status 0"),
        ("import os; os.kill(os.getpid(), 9)", "crashed: its process was killed by SIGKILL"),
        ("print('net 1'); sys.exit('no camera')", "ended with status 1: no camera"),
        ("import threading; threading.Thread(target=lambda: 1 / 0).start()", "ZeroDivisionError"),
        ("cv2.circle(next(frames), (1.5, 2.5), 3, 0)", "raised error.*circle"),
        ("print('finished')", "printed 'finished', and no .*:prints="),
        ("print('{\\n count: 9\\n}', file=sys.stderr)", "printed '{ count: 9 }', and no"),
    ],
)
def test_a_script_that_breaks_is_a_failure(body, message):
    with pytest.raises(StageFailure, match=message):
        run(body)


def test_a_script_that_hangs_is_stopped():
    with pytest.raises(StageFailure, match="hung"):
        run("while True: pass", ":supports.timeout_s=0.3", start="")


def test_a_script_sends_nothing_to_a_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(StageFailure, match="keeps a script offline"):
            run(f"import socket; socket.socket().connect({server.getsockname()})")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


SMALL = {"camera.width_px": 640, "camera.height_px": 360, "camera.fps": 10, "duration_s": 30}
BREAKS = {
    "count_zones.py": ("tracker.yaml", "new_track_thresh: 0.25", "new_track_thresh: 0.99"),
    "count_object_counter.py": ("count_object_counter.py", "classes=[0]", "classes=[0, 1]"),
    "count_supervision.py": ("count_supervision.py", "threshold=3", "threshold=30"),
}


@pytest.mark.parametrize("example", BREAKS)
def test_an_example_counts_as_its_logic_does_and_fails_check_when_broken(example):
    from scripts_logic import LOGIC, results_of

    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    name = f"script:{example} {{video}} {{line}}"
    settings = SMALL | {"detector.handler_as_pig_share": 0, "herd.pigs": 9}
    clip = pigsim.simulate("herded/1", 3, settings=settings)
    score = pigsim.check(clip, name, update=True, workers=1).standings[0].score
    direct = LOGIC[example](clip.gate, results_of(clip))
    assert (score.net if score.net_only_clips else (score.forward, score.backward)) == direct
    assert np.sum(direct) > 3

    file, sound, broken = BREAKS[example]
    Path(file).write_text(Path(file).read_text().replace(sound, broken))
    assert [each.status for each in pigsim.check(clip, name, workers=1).findings] == ["worse"]
