import json
import shutil
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.metrics import structural_similarity
from square_videos import scene, write_detector
from square_videos import write_video as write_squares
from toy_pictures import toy_dataset, toy_picture, write_video

from pigsim.detector.datasets.crops import read_identities
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.datasets.frame_filter import ssim, structure_of
from pigsim.detector.datasets.labels import LabelledPicture
from pigsim.detector.datasets.splitting import split_by_video
from pigsim.detector.datasets.yolo_labels import yolo_text
from pigsim.edge.picture import Picture
from pigsim.edge.sources.photos import write_image


def labelled_photos(folder, seeds_of_video):
    for video, seeds in seeds_of_video.items():
        for number, seed in enumerate(seeds):
            bgr, xyxy_px = toy_picture(seed)
            write_image(folder / f"{video}_{number}.jpg", bgr)
            (folder / f"{video}_{number}.txt").write_text(yolo_text(xyxy_px / (96, 64, 96, 64)))
    return folder


def tracked_video(video, labels, seeds, first_frame=1):
    pictures = [toy_picture(seed) for seed in seeds]
    write_video(video, [bgr for bgr, _ in pictures])
    labels.parent.mkdir(exist_ok=True)
    labels.write_text(
        "".join(
            f"{frame},{pig},{left},{top},{right - left},{bottom - top},1,-1,-1,-1\n"
            for frame, (_, boxes) in enumerate(pictures, first_frame)
            for pig, (left, top, right, bottom) in enumerate(boxes)
            if frame > 0
        )
    )


def test_ssim_by_hand():
    def of(plane):
        return structure_of(Picture(0, 0.0, np.dstack([np.uint8(plane)] * 3)))

    flat, noise = np.ones((40, 40)), np.random.default_rng(0).integers(0, 256, (40, 40))
    # Flat pictures differ in luminance alone: (2 * 100 * 200 + c) / (100^2 + 200^2 + c).
    assert ssim(of(100 * flat), of(200 * flat)) == pytest.approx(0.80003, abs=1e-3)
    assert ssim(of(noise), of(noise)) == pytest.approx(1)
    assert ssim(of(noise), of(255 - noise)) < -0.9


@pytest.mark.parametrize("size", [(320, 180), (60, 44)])
def test_ssim_agrees_with_scikit_image(size):
    first = toy_picture(0, size)[0]
    noisy = cv2.add(first, np.random.default_rng(0).integers(0, 12, first.shape, np.uint8))
    for second in (toy_picture(1, size)[0], np.roll(first, 2, axis=1), noisy):
        theirs = structural_similarity(
            *(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) for bgr in (first, second)),
            gaussian_weights=True,
            use_sample_covariance=False,
        )
        ours = ssim(*(structure_of(Picture(0, 0.0, bgr)) for bgr in (first, second)))
        assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "kept"),
    [((), [1, 3, 6]), (("--window", 1), [1, 3, 5, 6]), (("--every", 3), [1, 4])],
)
def test_frames_are_filtered_against_a_window_or_taken_at_an_interval(options, kept, cli, tmp_path):
    video = write_video(tmp_path / "run.avi", [toy_picture(n)[0] for n in (0, 0, 1, 1, 0, 2)])
    assert cli("dataset", "frames", video, "--out", tmp_path / "out", *options).status == 0
    names = sorted(path.name for path in (tmp_path / "out" / "run").iterdir())
    assert names == [f"run_{number:06}.jpg" for number in kept]
    assert "already in use" in cli("dataset", "frames", video, "--out", tmp_path / "out").err


@pytest.mark.parametrize(
    ("sizes", "test_share", "chosen", "expected"),
    [
        ({"a": 50, "b": 30, "c": 12, "d": 8}, 0, (), ["ab", "cd", ""]),
        ({"a": 98, "b": 1, "c": 1}, 0.1, (), ["a", "b", "c"]),
        ({"a": 50, "b": 30, "c": 20}, 0, ("a",), ["bc", "a", ""]),
    ],
)
def test_a_split_keeps_videos_whole(sizes, test_share, chosen, expected):
    pictures = [
        LabelledPicture(Path(), video, None) for video in sizes for _ in range(sizes[video])
    ]
    splits = split_by_video(pictures, 0.2, test_share, chosen)
    assert ["".join(sorted({each.video for each in own})) for own in splits.values()] == expected


def test_a_lone_video_holds_out_its_end(cli, tmp_path):
    source = labelled_photos(tmp_path / "in", {"only": range(12)})
    done = cli("dataset", "import", source, "--out", tmp_path / "out")
    val = load_dataset(tmp_path / "out").splits["val"]
    assert [picture.path.stem for picture in val] == ["only_10", "only_11"]
    assert "Videos in two splits" in done.out


def test_import_leaves_out_repeats_and_unlabelled_pictures(cli, tmp_path):
    source = labelled_photos(tmp_path / "in", {"long": range(6), "short": (2, 7)})
    write_image(source / "long_9.jpg", toy_picture(9)[0])
    done = cli("dataset", "import", source, "--out", tmp_path / "out", "--json", "-")
    result, splits = json.loads(done.out), load_dataset(tmp_path / "out").splits
    assert (len(splits["train"]), [each.path.stem for each in splits["val"]]) == (6, ["short_1"])
    assert splits["val"][0].xyxy * (96, 64, 96, 64) == pytest.approx(toy_picture(7)[1], abs=1e-3)
    assert [Path(pair["original"]).stem for pair in result["near_duplicates"]] == ["long_2"]
    assert [Path(path).stem for path in result["unlabelled"]] == ["long_9"]


def test_import_writes_nothing_until_labels_and_classes_are_clear(cli, tmp_path):
    source = labelled_photos(tmp_path / "in", {"a": range(3), "b": (4,)})
    command = ("dataset", "import", source, "--out", tmp_path / "out")
    (source / "classes.txt").write_text("pig\nperson\n")
    (source / "a_0.txt").write_text("0 .5 .5 .2 .2\n1 .5 .5 20 20\n")
    assert "a_0.txt:2" in cli(*command).err
    (source / "a_0.txt").write_text("0 .5 .5 .2 .2\n1 .2 .2 .2 .2\n")
    assert "several classes: 'person', 'pig'" in cli(*command).err
    assert list((tmp_path / "out").iterdir()) == []
    assert cli(*command, "--class", "Pig").status == 0
    assert len(load_dataset(tmp_path / "out").splits["train"][0].xyxy) == 1


@pytest.mark.parametrize(("first_frame", "options"), [(1, ()), (0, ("--from-zero",))])
def test_motchallenge_labels_land_on_their_own_frames(first_frame, options, cli, tmp_path):
    source = tmp_path / "in"
    tracked_video(source / "a/video.avi", source / "a/gt/gt.txt", range(4), first_frame)
    tracked_video(source / "b.avi", source / "b.csv", range(4, 7), first_frame)
    assert cli("dataset", "import", source, "--out", tmp_path / "out", *options).status == 0
    splits = load_dataset(tmp_path / "out").splits
    assert [len(own) for own in splits.values()] == [3 + first_frame, 2 + first_frame, 0]
    for picture in splits["train"] + splits["val"]:
        bgr = cv2.imread(str(picture.path))
        for x, y in (picture.xyxy[:, :2] + picture.xyxy[:, 2:]) / 2 * (96, 64):
            assert bgr[int(y), int(x), 2] > 200


def test_crops_are_filed_by_track(cli, tmp_path):
    for name in "ab":
        tracked_video(tmp_path / f"in/{name}.avi", tmp_path / f"in/{name}.txt", range(5))
    cli("dataset", "crops", tmp_path / "in", "--out", tmp_path / "out", "--every", 2)
    pigs = read_identities(tmp_path / "out")
    assert [len(crops) for crops in pigs] == [3] * 4
    assert all(cv2.imread(str(crop.path))[..., 2].mean() > 150 for pig in pigs for crop in pig)

    with (tmp_path / "in/a.txt").open("a") as labels:
        labels.write("50,0,1,1,20,20,1,-1,-1,-1\n")
    assert "past the end" in cli("dataset", "crops", tmp_path / "in", "--out", tmp_path / "b").err


def test_check_finds_bad_labels_damaged_pictures_and_resized_repeats(cli, tmp_path):
    data = toy_dataset(tmp_path, train=4, val=3)
    assert cli("dataset", "check", data).status == 0
    brighter = cv2.resize(toy_picture(1)[0], (192, 128)) + 10
    write_image(data / "images/val/val_4.jpg", brighter)
    (data / "images/val/val_5.jpg").write_bytes(b"cut short")
    (data / "labels/train/train_0.txt").write_text("\n0 0.5 0.5\n")
    done = cli("dataset", "check", data)
    assert done.status == 1
    for finding in ("train_0.txt:2", "val_5.jpg: cannot be read", "val_4.jpg repeats"):
        assert finding in done.out


def test_a_fixed_cameras_frames_are_not_repeats_once_a_pig_has_moved(cli, tmp_path):
    data = toy_dataset(tmp_path, train=1, val=1)
    floor = cv2.resize(np.random.default_rng(0).integers(0, 200, (9, 16, 3), np.uint8), (640, 360))
    for name, x in (("train/train_0", 100), ("val/val_1", 140)):
        frame = cv2.ellipse(floor.copy(), (x, 180), (24, 8), 0, 0, 360, (200, 200, 240), -1)
        write_image(data / f"images/{name}.jpg", frame)
    assert cli("dataset", "check", data).status == 0


@pytest.mark.parametrize("label_format", ["x-anylabeling", "voc", "yolo"])
def test_rendered_pictures_are_prelabelled_and_imported(label_format, cli, tmp_path):
    rendered, photos = tmp_path / "rendered", tmp_path / "photos"
    cli("dataset", "render", "paper/8", "--out", rendered, "--pictures", 4, "--val", 0.5)
    truth = load_dataset(rendered / "data.yaml").splits
    shutil.copytree(rendered / "images", photos)
    corrected = next(photos.rglob("*.jpg")).with_suffix(".txt")
    corrected.write_text("")

    done = cli("dataset", "prelabel", photos, "--format", label_format, "--json", "-")
    result = json.loads(done.out)
    assert (result["pictures"], result["already_labelled"], corrected.read_text()) == (3, 1, "")
    others = [each for own in truth.values() for each in own if each.path.stem != corrected.stem]
    done = cli("dataset", "import", photos, "--out", tmp_path / "out", "--json", "-")
    imported = sum(split["pigs"] for split in json.loads(done.out)["splits"].values())
    assert imported == result["pigs"] >= 0.7 * sum(len(each.xyxy) for each in others) > 0


def test_yolo_prelabels_use_the_folders_own_number_for_pigs(cli, tmp_path):
    model = write_detector(tmp_path / "squares.onnx")
    write_image(tmp_path / "photos" / "a.png", scene(1.0))
    command = ("dataset", "prelabel", tmp_path / "photos", "--format", "yolo", "--model", model)
    (tmp_path / "photos" / "classes.txt").write_text("person\nsow\n")
    assert "called pig" in cli(*command).err
    (tmp_path / "photos" / "classes.txt").write_text("person\nPig\n")
    cli(*command)
    rows = (tmp_path / "photos" / "a.txt").read_text().splitlines()
    assert {row.split()[0] for row in rows} == {"1"}


def test_frames_are_taken_from_a_recorders_files_in_a_folder(cli, tmp_path):
    (tmp_path / "videos").mkdir()
    (tmp_path / "frames" / ".partial-of-a-killed-run").mkdir(parents=True)
    wide_pixels = {"size": (160, 192), "tags": {"sample_aspect_ratio": Fraction(2)}}
    write_squares(tmp_path / "videos" / "00001.MTS", [0, 0.1], format="mpegts", **wide_pixels)
    cli("dataset", "frames", tmp_path / "videos", "--out", tmp_path / "frames")
    assert cv2.imread(tmp_path / "frames" / "00001" / "00001_000001.jpg").shape == (192, 320, 3)
