"""Folders laid out and named as labelling tools export them."""

import hashlib

import cv2
import numpy as np
import pytest
from PIL import Image
from toy_pictures import toy_picture

import pigsim
from pigsim.counting.files import write_text
from pigsim.detector.datasets.dataset import load_dataset
from pigsim.detector.datasets.voc_labels import voc_text
from pigsim.detector.datasets.yolo_labels import yolo_text
from pigsim.edge.sources.photos import read_image, write_image

SIZE = (96, 64)
PERSON_ROW = "0 0.1 0.1 0.1 0.1\n"


def digest(text, length):
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def write_yolo(picture, labels, seed, pig_class=1, others=PERSON_ROW):
    bgr, xyxy_px = toy_picture(seed)
    write_image(picture, bgr)
    write_text(labels, others + yolo_text(xyxy_px / np.tile(SIZE, 2), pig_class))


def roboflow(root, name, seed):
    split = ("train", "valid", "test")[seed % 3]
    stem = f"{name}_jpg.rf.{digest(name, 32)}"
    write_yolo(root / split / f"images/{stem}.jpg", root / split / f"labels/{stem}.txt", seed)
    write_text(root / "README.roboflow.txt", "This dataset was exported via roboflow.com\n")
    write_text(root / "data.yaml", "train: ../train/images\nnc: 2\nnames: ['person', 'pig']\n")


def roboflow_darknet(root, name, seed):
    picture = root / ("train", "valid")[seed % 2] / f"{name}_jpg.rf.{digest(name, 32)}.jpg"
    write_yolo(picture, picture.with_suffix(".txt"), seed)
    write_text(picture.with_name("_darknet.labels"), "person\npig")


def label_studio(root, name, seed):
    stem = f"{digest(name, 8)}-{name}"
    write_yolo(root / f"images/{stem}.jpg", root / f"labels/{stem}.txt", seed)
    write_text(root / "classes.txt", "person\npig\n")
    write_text(root / "notes.json", '{"categories": []}')


def cvat(root, name, seed):
    write_yolo(root / f"obj_train_data/{name}.PNG", root / f"obj_train_data/{name}.txt", seed)
    write_text(root / "obj.names", "person\npig\n")
    write_text(root / "train.txt", f"data/obj_train_data/{name}.PNG\n")


def cvat_tracks(root, name, seed):
    labels = root / f"labels/Train/{name}.txt"
    write_yolo(root / f"images/Train/{name}.png", labels, seed)
    write_text(labels, labels.read_text().replace("\n", " 7\n"))
    write_text(root / "data.yaml", "Train: Train.txt\nnames:\n  0: person\n  1: pig\npath: .\n")


def labelimg(root, name, seed):
    """Each folder has a list of its own, in which pigs have another number."""
    video = name.split("_")[0]
    pig_class, listing = (1, "person\npig\n") if video == "east" else (0, "pig\nperson\n")
    picture = root / video / f"{name}.jpg"
    person = PERSON_ROW.replace("0", str(1 - pig_class), 1)
    write_yolo(picture, picture.with_suffix(".txt"), seed, pig_class, person)
    write_text(root / video / "classes.txt", listing)
    write_text(root / "classes.txt", "person\npig\n")


def assert_labels_are_on_pigs(pictures):
    for picture in pictures:
        bgr = read_image(picture.path)
        assert len(picture.xyxy) == 2
        for x, y in (picture.xyxy[:, :2] + picture.xyxy[:, 2:]) / 2 * bgr.shape[1::-1]:
            assert bgr[int(y), int(x), 2] > 200


def imported(source, out, **options):
    pigsim.import_dataset(str(source), out, **options)
    splits = load_dataset(out).splits
    assert_labels_are_on_pigs(splits["train"] + splits["val"])
    return splits


@pytest.mark.parametrize(
    "tool", [roboflow, roboflow_darknet, label_studio, cvat, cvat_tracks, labelimg]
)
def test_an_export_is_split_by_its_recordings(tool, tmp_path):
    for seed in range(10):
        tool(tmp_path / "in", f"{'east' if seed < 8 else 'west'}_{seed:04}", seed)
    splits = imported(tmp_path / "in", tmp_path / "out", classes=["pig"])
    videos = [[picture.video for picture in own] for own in splits.values()]
    assert videos == [["east"] * 8, ["west"] * 2, []]


@pytest.mark.parametrize("tool", [roboflow, label_studio])
def test_a_lone_recording_holds_out_its_last_frames_however_it_was_dealt(tool, tmp_path):
    for seed in range(10):
        tool(tmp_path / "in" / "unzipped", f"east_{seed:04}", seed)
    val = imported(tmp_path / "in", tmp_path / "out", classes=["pig"])["val"]
    assert sorted(each.path.stem.partition("east_")[2][:4] for each in val) == ["0008", "0009"]


@pytest.mark.parametrize("visibility", ["1.0", ""])
def test_people_in_cvats_motchallenge_export_are_not_pigs(visibility, cli, tmp_path):
    rows = []
    for frame in range(1, 6):
        bgr, xyxy_px = toy_picture(frame)
        write_image(tmp_path / f"in/img1/{frame:06}.PNG", bgr)
        rows += [f"{frame},1,0,0,10,10,1,1,{visibility}"]
        for pig, (left, top, right, bottom) in enumerate(xyxy_px, 2):
            rows += [f"{frame},{pig},{left},{top},{right - left},{bottom - top},1,2,{visibility}"]
    write_text(tmp_path / "in/gt/gt.txt", "\n".join(reversed(rows)))
    write_text(tmp_path / "in/gt/labels.txt", "person\npig")
    for command in ("import", "crops"):
        done = cli("dataset", command, tmp_path / "in", "--out", tmp_path / command)
        assert "several classes: 'person', 'pig'" in done.err
    assert len(imported(tmp_path / "in", tmp_path / "out", classes=["pig"])["train"]) == 4
    cli("dataset", "crops", tmp_path / "in", "--out", tmp_path / "crops", "--class", "pig")
    assert sorted(path.name for path in (tmp_path / "crops").iterdir()) == ["in-0002", "in-0003"]


def test_labels_of_a_phones_photo_are_those_of_the_upright_picture(tmp_path):
    (source := tmp_path / "in").mkdir()
    for seed in range(5):
        bgr, xyxy_px = toy_picture(seed)
        stored = Image.fromarray(np.rot90(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)))
        (exif := Image.Exif())[0x0112] = 6  # turn it clockwise to show it
        stored.save(picture := source / f"IMG_{seed}.JPG", exif=exif)
        write_text(picture.with_suffix(".xml"), voc_text(picture, SIZE, xyxy_px))
    assert len(imported(source, tmp_path / "out")["train"]) == 4

    write_text(picture.with_suffix(".xml"), voc_text(picture, SIZE[::-1], xyxy_px))
    with pytest.raises(pigsim.InputError, match=r"IMG_4\.xml.*EXIF"):
        pigsim.import_dataset(source, tmp_path / "again")


def test_keypoints_are_not_taken_for_outlines(tmp_path):
    roboflow(tmp_path / "in", "east_1", 0)
    write_text(tmp_path / "in/data.yaml", "kpt_shape: [2, 2]\nnames: [person, pig]\n")
    with pytest.raises(pigsim.InputError, match="keypoints"):
        pigsim.import_dataset([tmp_path / "in"], tmp_path / "out", classes=["pig"])


def test_a_link_back_to_the_folder_repeats_no_picture(tmp_path):
    for seed in range(5):
        cvat(tmp_path / "in", f"east_{seed}", seed)
    (tmp_path / "in/obj_train_data/all").symlink_to(tmp_path / "in")
    splits = imported(tmp_path / "in", tmp_path / "out", classes="pig")
    assert [len(own) for own in splits.values()] == [4, 1, 0]
