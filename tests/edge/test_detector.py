import json
import os
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from square_videos import (
    SIZE,
    TOTALS,
    centres_at,
    scene,
    ultralytics_metadata,
    write_detector,
    write_reidentifier,
    write_video,
)

import pigsim
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.io.box_files import read_boxes
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.detector.synthetic.corridors import corridor_stills
from pigsim.edge.appearance import Reidentifier
from pigsim.edge.detector import Boxes, Detector
from pigsim.edge.framing import WHOLE, corridor_of
from pigsim.edge.model_info import METADATA_KEY, ModelInfo
from pigsim.edge.photo_views import boxes_in_views, merged_views
from pigsim.edge.picture import Picture

BACKENDS = ["openvino", "onnxruntime"]


def centres(xyxy_px):
    return np.array(sorted(((xyxy_px[:, :2] + xyxy_px[:, 2:]) / 2).tolist()))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("fixed_size", [None, (320, 320)])
def test_boxes_come_back_in_the_pictures_pixels(tmp_path, backend, fixed_size):
    detector = Detector(write_detector(tmp_path / "m.onnx", size=fixed_size), backend)
    boxes = detector.detect(scene(1.6, (1280, 768)), as_video=True)
    assert centres(boxes.xyxy_px) == pytest.approx(4 * np.array(centres_at(1.6)[:3]), abs=9)
    assert boxes.xyxy_px[:, 2:] - boxes.xyxy_px[:, :2] == pytest.approx(128)


def test_the_back_ends_count_alike_and_are_named(count, video):
    openvino, onnxruntime = (count(video, "--backend", name)[1] for name in BACKENDS)
    assert (openvino["forward"], openvino["backward"]) == TOTALS
    assert [e["direction"] for e in openvino["events"]] == [
        e["direction"] for e in onnxruntime["events"]
    ]
    assert openvino["backend"].startswith("OpenVINO")
    assert onnxruntime["backend"].startswith("ONNX Runtime")


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_ultralytics_model_needs_its_classes_chosen(tmp_path, backend):
    path = write_detector(
        tmp_path / "m.onnx", ultralytics_metadata(["person", "Sow"]), class_count=2
    )
    with pytest.raises(InputError, match="--classes: person, Sow"):
        Detector(path, backend)
    with pytest.raises(InputError, match="Did you mean 'sow'"):
        Detector(path, backend, classes=["sows"])
    found = [
        len(Detector(path, backend, classes=[c]).detect(scene(1.6)).score)
        for c in ("sow", 1, "person")
    ]
    assert found == [3, 3, 0]


def test_an_export_with_its_own_suppression_is_read_as_final_boxes(tmp_path):
    metadata = ultralytics_metadata(["cat", "pig"], args={"nms": True})
    detector = Detector(write_detector(tmp_path / "m.onnx", metadata), "onnxruntime")
    rows = np.array([[10, 20, 50, 80, 0.9, 1], [100, 20, 150, 80, 0.9, 0], [0] * 6], np.float32)
    boxes = detector.boxes(rows, detector.framing(SIZE, as_video=True), SIZE, as_video=True)
    assert boxes.xyxy_px.tolist() == [[10, 20, 50, 80]]


NEWER = {METADATA_KEY: json.dumps({"version": 2, "kind": "hologram"})}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "does not state its input size"),
        (NEWER, "newer pigsim"),
        ({METADATA_KEY: "{"}, "damaged"),
        ({METADATA_KEY: "[" * 100_000}, "damaged"),
        ({"imgsz": "__import__('os')", "names": "{}"}, "damaged"),
        (ultralytics_metadata(["pig"], task="classify"), "upright boxes"),
        (ModelInfo("reid", SIZE).as_metadata(), "not a detector"),
        (None, "cannot load"),
    ],
)
def test_an_unusable_model_is_refused(tmp_path, backend, metadata, message):
    path = write_detector(tmp_path / "m.onnx", metadata)
    if metadata is None:
        path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=message):
        Detector(path, backend)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("name", "value"), [("rows", np.array([1, 5, 7])), ("step", np.ones((7, 7), np.float32))]
)
def test_a_model_that_fails_at_the_size_that_it_states_says_so(tmp_path, backend, name, value):
    graph = onnx.load(write_detector(tmp_path / "m.onnx"))
    (constant,) = (tensor for tensor in graph.graph.initializer if tensor.name == name)
    constant.CopyFrom(onnx.numpy_helper.from_array(value, name))
    onnx.save(graph, tmp_path / "m.onnx")
    with pytest.raises(InputError, match="cannot run this model"):
        Detector(tmp_path / "m.onnx", backend).detect(scene(0))


def test_the_first_version_of_the_metadata_is_read():
    text = '{"kind":"detector","input_size_px":[320,192],"classes":["pig"],"version":1}'
    assert ModelInfo.from_metadata({"pigsim": text}, "model").input_size_px == (320, 192)


def test_a_short_line_crops_the_picture_at_the_same_scale(settings):
    detector, size = settings.detector, (1920, 1080)
    assert corridor_of(Gate.across(size, 30)).region == WHOLE
    corridor = corridor_of(Gate.across(size, 30, (700, 400, 1200, 400))).region
    whole, cropped = (detector.framing(size, r, as_video=True) for r in (WHOLE, corridor))
    assert (whole.input_px, cropped.input_px) == ((320, 192), (160, 192))
    assert whole.scaled_px == cropped.scaled_px


def test_cropping_keeps_the_count_and_the_positions(count, video):
    cropped, whole = (
        count(video, "--line", "130,96,190,96", *more)[1] for more in ([], ["--no-crop"])
    )
    assert cropped["input_size_px"][0] < whole["input_size_px"][0]
    assert (
        (cropped["forward"], cropped["backward"]) == (whole["forward"], whole["backward"]) == (1, 0)
    )


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("batch", ["free", 2])
def test_each_box_gets_the_vector_of_its_own_pixels(tmp_path, backend, batch):
    image = np.zeros((100, 300, 3), np.uint8)
    for channel in range(3):
        image[:, 100 * channel : 100 * channel + 100, channel] = 200
    boxes = np.array([[10, 10, 90, 90], [110, 0, 190, 100], [210, 10, 300, 100.0]] * 12)
    reidentifier = Reidentifier(write_reidentifier(tmp_path / "r.onnx", batch), backend)
    vectors = reidentifier.vectors(Picture(0, 0.0, image), boxes, (300, 100))
    assert vectors == pytest.approx(np.tile(np.eye(3)[::-1], (12, 1)), abs=0.01)
    assert reidentifier.vectors(Picture(0, 0.0, image), boxes[:0], (300, 100)).shape == (0, 3)


def test_detect_gives_each_photo_its_own_pixels_and_frame_number(cli, model, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), scene(1.6, (640, 384)))
    (tmp_path / "b.jpg").write_bytes(b"broken")
    cv2.imwrite(str(tmp_path / "c.png"), np.rot90(scene(1.6, (960, 576))))
    done = cli(
        "detect",
        tmp_path,
        "--model",
        model,
        "--input-size",
        "320x320",
        "--out",
        tmp_path / "boxes.txt",
        "--json",
        "-",
    )
    assert done.status == 2
    assert "b.jpg" in done.err
    assert json.loads(done.out)["images"] == ["a.png", "b.jpg", "c.png"]
    rows = np.loadtxt(tmp_path / "boxes.txt", delimiter=",")
    sure = rows[rows[:, 6] > 0.5]
    assert sure[:, [0, 1, 4, 5]].tolist() == [[1, -1, 64, 64]] * 3 + [[3, -1, 96, 96]] * 3


def test_a_photos_views_agree_on_where_its_pigs_are(tmp_path):
    image, true_px = next(corridor_stills(pigsim.simulate("herded/20"), 1, 0, 800))
    cv2.imwrite(str(tmp_path / "pen.png"), image)
    pigsim.detect(tmp_path, tmp_path / "boxes.txt")
    found = read_boxes(tmp_path / "boxes.txt", 30)
    assert accuracy([match(found.xyxy_px, found.score, true_px)]).map50 > 0.6
    assert found.score.max() > 0.7  # one view alone gives a half at most


@pytest.mark.parametrize(("shrunk_by", "views"), [(1, 2), (5, 3)])
def test_a_photo_is_enlarged_only_if_its_pigs_are_small(shrunk_by, views, monkeypatch):
    image, _ = next(corridor_stills(pigsim.simulate("herded/20"), 1, 0, 800))
    height, width, _ = image.shape
    margins = (0, height * (shrunk_by - 1)), (0, width * (shrunk_by - 1)), (0, 0)
    picture, detector, inputs = Picture(0, 0.0, np.pad(image, margins)), Detector(), []
    infer = detector.infer
    monkeypatch.setattr(detector, "infer", lambda each: inputs.append(each) or infer(each))
    boxes_in_views(detector, picture, picture.size_px, WHOLE, picture.size_px)
    assert len(inputs) == views


def test_a_box_that_only_one_view_sees_loses_most_of_its_score():
    first = Boxes(np.array([[50, 0, 60, 10], [0, 0, 10, 10.0]]), np.array([0.9, 0.6]))
    second = Boxes(np.array([[0, 0, 10, 13.0]]), np.array([0.3]))
    third = Boxes(np.array([[0, 0, 10, 11.0]]), np.array([0.6]))
    xyxy_px, score = merged_views([first, second, third])
    assert xyxy_px == pytest.approx(np.array([[0, 0, 10, 11], [50, 0, 60, 10]]))
    assert score == pytest.approx([0.5, 0.3])
    assert merged_views([Boxes(np.empty((0, 4)), np.empty(0))]).xyxy_px.shape == (0, 4)


def test_an_appearance_tracker_counts_video_with_the_bundled_vectors(count, video):
    _, result, _ = count(video, "--tracker", "deepsort", "--counter", "hmtc")
    assert (result["forward"], result["backward"], result["tracker"]) == (*TOTALS, "deepsort")


def test_saved_detections_of_sampled_video_count_as_the_video_does(cli, count, model, tmp_path):
    video = write_video(tmp_path / "fast.mp4", rate=60)
    _, direct, _ = count(video, "--save-detections", tmp_path / "saved")
    cli("detect", video, "--model", model, "--out", tmp_path / "boxes.txt")
    assert (tmp_path / "boxes.txt").read_text() == (tmp_path / "saved/det/det.txt").read_text()
    assert read_boxes(tmp_path / "boxes.txt", 60).frames.index[:3].tolist() == [0, 2, 4]
    again = json.loads(cli("count", tmp_path / "saved", "--json", "-").out)
    assert again["events"] == direct["events"]
    assert len(again["events"]) == 4


def test_detect_never_overwrites_its_source(cli, model, video):
    before = video.read_bytes()
    assert cli("detect", video, "--model", model, "--out", video).status == 2
    assert video.read_bytes() == before


def test_counting_video_loads_no_torch_and_no_telemetry(model, video):
    script = f"""
import os, sys, pigsim
from pigsim.edge.settings import VideoSettings
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
for backend in {BACKENDS}:
    pigsim.count({str(video)!r}, video=VideoSettings({str(model)!r}, backend))
print([name for name in ("torch", "ultralytics", "openvino_telemetry") if sys.modules.get(name)])
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    environment = {k: v for k, v in os.environ.items() if k not in ("ORT_DISABLE_TELEMETRY", "CI")}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["[]", "1"]
