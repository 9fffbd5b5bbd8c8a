import dataclasses
import json
import shutil
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy import ndimage
from toy_pictures import write_video

import pigsim
from pigsim.detector.adapting import adaptation, crowds, fine_tuning
from pigsim.detector.adapting.agreement import OutlinedFrame, agreed
from pigsim.detector.adapting.fine_tuning import blended
from pigsim.detector.adapting.moments import varied_moments
from pigsim.detector.adapting.training_set import scenes_of
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.teacher.pigs import Labelling, OutlinedPig, boxes_of
from pigsim.detector.training.checkpoint import load_checkpoint, save_checkpoint
from pigsim.edge.detector import Detector
from pigsim.edge.sources.photos import write_image
from pigsim.edge.sources.video_file import VideoFile
from pigsim.inputs.recordings import resolve_recordings

FLOOR = cv2.resize(np.random.default_rng(0).integers(10, 90, (8, 32, 3), np.uint8), (320, 80))


def farm(*places_px):
    """Pink pigs at these places along a mottled floor."""
    bgr = FLOOR.copy()
    for x in places_px:
        cv2.ellipse(bgr, (x, 40), (24, 10), 0, 0, 360, (190, 180, 240), -1)
    return bgr


def is_pink(bgr):
    return bgr[..., 2] > 150


def labelling_of(bgr):
    is_pig = is_pink(bgr)
    windows = ndimage.find_objects(ndimage.label(is_pig)[0])
    return Labelling([OutlinedPig(x.start, y.start, is_pig[y, x], 0.7) for y, x in windows], is_pig)


def frame_of(moment, *places_px, missed=0):
    pigs, is_pig = labelling_of(bgr := farm(*places_px))
    return OutlinedFrame(0, moment, bgr, Labelling(pigs[missed:], is_pig))


def places_in(frame):
    return sorted(round(box[::2].mean() - 0.5) for box in boxes_of(frame.labelling.sure).xyxy_px)


class ColourTeacher:
    """Stands in for the pretrained models, and can be interrupted."""

    labelled = 0
    stops_at = None

    def __init__(self, *_):
        pass

    def label(self, bgr):
        if ColourTeacher.labelled == ColourTeacher.stops_at:
            raise KeyboardInterrupt
        ColourTeacher.labelled += 1
        return labelling_of(bgr)


@pytest.fixture(autouse=True)
def colour_teacher(monkeypatch):
    monkeypatch.setattr(adaptation, "Teacher", ColourTeacher)
    monkeypatch.setattr(ColourTeacher, "labelled", 0)


def test_an_interrupted_run_resumes_and_gives_a_model_only_if_it_is_no_worse(
    cli, tmp_path, monkeypatch
):
    frames = [farm(40 + 3 * n, 280 - n) for n in range(40)]
    video, out = write_video(tmp_path / "<b>pen.avi", frames), tmp_path / "farm.onnx"
    command = ("adapt", video, "--out", out, "--frames", 6, "--steps", 8, "--device", "cpu")

    monkeypatch.setattr(fine_tuning, "_MOST_STEPS_AN_EPOCH", 4)

    def stop_in_training(stage, done, total):
        if (stage, done) == ("Training", 4):
            raise KeyboardInterrupt

    for stops_at in (2, None):
        monkeypatch.setattr(ColourTeacher, "stops_at", stops_at)
        with pytest.raises(KeyboardInterrupt):
            pigsim.adapt(video, out, frames=6, steps=8, device="cpu", progress=stop_in_training)
    labels = sorted((tmp_path / "farm.adapt/frames").rglob("*.json"))
    assert "model-labelled" in labels[0].read_text()
    labels[0].write_text('{"shapes": []}')  # as a person would correct it
    steps, batch = [], fine_tuning._batch
    monkeypatch.setattr(fine_tuning, "_batch", lambda n, *a: steps.append(n) or batch(n, *a))
    result = json.loads(cli(*command, "--json", "-").out)

    assert steps == [4, 5, 6, 7]
    assert ColourTeacher.labelled == result["frames"] == len(labels) == 6
    assert (result["held_back_frames"], result["model_labelled_pigs"]) == (2, 12)
    assert result["written"]
    assert result["after"]["ap50"] > result["before"]["ap50"]
    assert len(Detector(out).detect(farm(100, 200), as_video=True).score) >= 2
    assert (tmp_path / "farm.html").read_text().count("data:image/jpeg") == 6
    imported = cli("dataset", "import", result["labels"], "--out", tmp_path / "data")
    assert imported.status == 0
    kept = [each for split in load_dataset(tmp_path / "data").splits.values() for each in split]
    assert sorted(len(each.xyxy) for each in kept) == [0, 2, 2, 2, 2, 2]

    measure = adaptation.showing
    figures = iter((0.9, 0.8))
    monkeypatch.setattr(
        adaptation, "showing", lambda *a: dataclasses.replace(measure(*a), ap50=next(figures))
    )
    out.unlink()
    worse = cli(*command)
    assert (worse.status, out.exists()) == (1, False)
    assert "did worse" in worse.out
    assert "did worse" in (tmp_path / "farm.html").read_text()

    write_video(video, frames[1:])
    assert "holds other work" in cli(*command).err


def test_bad_requests_are_refused_before_any_labelling(cli, tmp_path):
    video, out = write_video(tmp_path / "pen.avi", [farm(100)] * 3), tmp_path / "farm.onnx"
    (tmp_path / "notes.html").write_text("mine")
    (tmp_path / "used.adapt").mkdir()
    (tmp_path / "used.adapt/mine.txt").write_text("mine")
    for arguments, problem in (
        ((video, "--out", tmp_path / "farm.pt"), "must end in .onnx"),
        ((video, "--out", out, "--frames", 1), "must be 4 to 500"),
        ((video, "--out", out, "--from", video), "not a whole checkpoint"),
        ((video, "--out", tmp_path / "notes.onnx"), "pigsim did not write it"),
        ((video, "--out", tmp_path / "used.onnx"), "holds other work"),
        ((tmp_path / "none.mp4", "--out", out), "no such file"),
        (("-", "--out", out), "is live"),
    ):
        refused = cli("adapt", *arguments)
        assert (refused.status, problem in refused.err) == (2, True), refused.err
    assert ColourTeacher.labelled == 0


def test_too_few_pigs_are_refused_and_better_recordings_may_follow(cli, tmp_path):
    def refusal(source):
        refused = cli("adapt", source, "--out", tmp_path / "farm.onnx")
        assert refused.status == 2
        return refused.err

    for number in range(3):
        write_image(tmp_path / f"photos/{number}.png", farm())
    assert "too little" in refusal(tmp_path / "photos/0.png")
    assert "too little" in refusal(write_video(tmp_path / "pen.avi", [farm(100)] * 2))
    assert not (tmp_path / "farm.adapt").exists()
    assert "found pigs at 0 of 3 moments" in refusal(tmp_path / "photos")
    write_image(tmp_path / "photos/0.png", farm(100))
    assert "found pigs at 1 of 3 moments" in refusal(tmp_path / "photos")


def test_a_folder_gives_its_videos_and_photos_and_single_photos_are_joined(tmp_path):
    video = write_video(tmp_path / "day/pen.avi", [farm()] * 2)
    write_image(first := tmp_path / "a.png", farm())
    second = shutil.copy(first, tmp_path / "b.png")

    assert [each.files[:2] for each in resolve_recordings(tmp_path)] == [[video], [first, second]]
    assert [each.files for each in resolve_recordings([first, second])] == [[first, second]]


def test_the_few_seconds_with_pigs_are_picked_from_a_long_empty_video(tmp_path):
    frames = [cv2.convertScaleAbs(farm(), alpha=0.6 + n / 500) for n in range(400)]
    frames[250:270] = [farm(30 + 13 * n) for n in range(20)]
    with closing(VideoFile(write_video(tmp_path / "day.avi", frames))) as video:
        moments = varied_moments([video], 8, lambda done, total: None)

    assert [is_pink(moment.pictures[0].bgr).any() for moment in moments] == [False, *[True] * 3]


def test_agreement_drops_a_phantom_and_fills_a_miss():
    frames = [frame_of(0, 60, 200), frame_of(0, 75, 200, missed=1), frame_of(1, 130, 200)]
    frames[0].labelling.pigs[0] = frames[0].labelling.pigs[0]._replace(score=0.9)
    frames[2].labelling.pigs.append(OutlinedPig(250, 10, np.ones((30, 50), bool), 0.7))

    assert [places_in(frame) for frame in agreed(frames)] == [[60, 200], [75, 200], [130, 200]]


def test_a_pig_without_a_label_is_painted_out_with_the_real_floor():
    scene = scenes_of([frame_of(0, 60, 200, missed=1), frame_of(1, 130, 270)])[0]

    assert np.abs(scene.bgr - farm(200).astype(int)).max() < 12
    assert np.abs(scene.floor - FLOOR.astype(int)).max() < 12


def test_a_crowds_boxes_hold_its_pigs_and_not_its_handlers(monkeypatch):
    painter = crowds.CrowdPainter(scenes_of([frame_of(0, 60, 200), frame_of(1, 130, 270)]))
    random = np.random.default_rng(0)
    monkeypatch.setattr(crowds, "_HANDLER_SHARE", 0)
    stills = [painter.crowd(random) for _ in range(10)]
    assert max(len(still.xyxy_px) for still in stills) > 4
    for bgr, xyxy_px in stills:
        unboxed = is_pink(bgr)
        for left, top, right, bottom in xyxy_px.astype(int):
            assert is_pink(bgr)[top:bottom, left:right].mean() > 0.2
            unboxed[top:bottom, left:right] = False
        assert unboxed.sum() < 0.05 * is_pink(bgr).sum()

    monkeypatch.setattr(crowds, "_HANDLER_SHARE", 1)
    monkeypatch.setattr(crowds, "_BARE_SHARE", 1)
    monkeypatch.setattr(crowds, "_MOST_PIGS", 0)
    stills = [painter.crowd(random) for _ in range(3)]
    assert not any(len(still.xyxy_px) for still in stills)
    assert max(cv2.absdiff(still.bgr, FLOOR).max() for still in stills) > 60


def test_a_real_pig_keeps_its_box_in_a_crowd(monkeypatch):
    scene = scenes_of([frame_of(0, 60, 200), frame_of(1, 130, 270)])[0]
    monkeypatch.setattr(crowds, "_HANDLER_SHARE", 0)
    monkeypatch.setattr(crowds, "_BARE_SHARE", 0)
    loose = [pig._replace(mask=np.pad(pig.mask, ((0, 5), (0, 5)))) for pig in scene.pigs]

    crowd = crowds.CrowdPainter([scene._replace(pigs=loose)]).crowd(np.random.default_rng(0))

    assert len(crowd.xyxy_px) > 2
    assert crowd.xyxy_px[:2].tolist() == boxes_of(loose).xyxy_px.tolist()


def test_the_adapted_weights_keep_a_quarter_of_their_start(tmp_path):
    start = load_checkpoint("bundled")
    zeros = {name: 0 * weight for name, weight in start.weights.items()}
    save_checkpoint(tuned := tmp_path / "best.pt", replace(start, weights=zeros))
    weights = load_checkpoint(blended("bundled", tuned)).weights
    name = "model.5.0.pw_exp.conv.weight"
    assert weights[name].numpy() == pytest.approx(start.weights[name].numpy() / 4, abs=1e-4)
