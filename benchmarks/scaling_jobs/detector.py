"""Datasets, training, evaluating and exporting. Every picture is rendered."""

import os
import shutil
import tempfile
from collections import deque
from functools import cache
from itertools import count, islice
from pathlib import Path

import numpy as np

import pigsim
from scaling_jobs import Work, job

SEED = 7100
FRAME_PX = (1280, 720)
PHOTOS_A_RECORDING = 100


def clip_of(seed, seconds, **options):
    camera = {"camera.width_px": FRAME_PX[0], "camera.height_px": FRAME_PX[1], "camera.fps": 10}
    settings = {"duration_s": seconds, "herd.pigs_in_view": 12, **camera}
    return pigsim.simulate(pigsim.Scenario(), seed, settings=settings, **options)


def tracked_video(folder, frames):
    clip_of(SEED, frames / 10, out=folder, video=True)
    return folder


def photos(number, size_px):
    """(recording, name, picture, boxes in pixels), from a new corridor every hundred."""

    def endless():
        for seed in count(SEED):
            clip = clip_of(seed, PHOTOS_A_RECORDING / 10 + 3)
            renderer = pigsim.Renderer(clip, size=size_px)
            for position in range(len(renderer))[-PHOTOS_A_RECORDING:]:
                xyxy_px = clip.perfect.between(position, position + 1).xyxy_px * renderer.scale
                yield f"{seed}", f"{position:04}", renderer.frame(position), xyxy_px

    return islice(endless(), number)


def voc_photos(folder, number, labelled=True):
    from pigsim.detector.datasets.voc_labels import voc_text
    from pigsim.edge.sources.photos import write_image

    for recording, name, bgr, xyxy_px in photos(number, FRAME_PX):
        write_image(path := folder / recording / f"{name}.jpg", bgr)
        if labelled:
            path.with_suffix(".xml").write_text(voc_text(path, FRAME_PX, xyxy_px))
    return folder


def dataset(folder, train, val, size_px=(640, 360)):
    from pigsim.detector.datasets.description import write_description
    from pigsim.detector.datasets.yolo_labels import yolo_text
    from pigsim.edge.sources.photos import write_image

    for index, (recording, name, bgr, xyxy_px) in enumerate(photos(train + val, size_px)):
        place = Path("train" if index < train else "val", recording, name)
        write_image(folder / "images" / place.with_suffix(".jpg"), bgr)
        (folder / "labels" / place).parent.mkdir(parents=True, exist_ok=True)
        labels = yolo_text(xyxy_px / np.tile(size_px, 2))
        (folder / "labels" / place.with_suffix(".txt")).write_text(labels)
    write_description(folder)
    return folder


@cache
def ultralytics_settings():
    """A folder with a font in it, or Ultralytics would download one."""
    import matplotlib

    folder = tempfile.TemporaryDirectory()
    font = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    Path(folder.name, "Ultralytics").mkdir()
    shutil.copy(font, Path(folder.name, "Ultralytics", "Arial.ttf"))
    os.environ["YOLO_CONFIG_DIR"] = folder.name
    return folder


def bundled_for_ultralytics(path):
    """The bundled network, with its RepViT branches merged, in Ultralytics' own kind of file."""
    import torch

    from pigsim.detector.networks.detectors import fused
    from pigsim.detector.training.trained import load_detector

    torch.save({"model": fused(load_detector("bundled").network), "train_args": {}}, path)
    return path


def yolo(model):
    from ultralytics import YOLO

    return YOLO(model, task="detect")


def frames_by_scikit_image(video, out):
    """The same filter, at the same size, as a user would write it."""
    import cv2
    from skimage.metrics import structural_similarity

    out.mkdir()
    capture, kept = cv2.VideoCapture(video), deque(maxlen=5)
    options = {"gaussian_weights": True, "use_sample_covariance": False}
    for number in count():
        if (bgr := capture.read()[1]) is None:
            return
        small = cv2.resize(bgr, (320, 180), interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        if all(structural_similarity(grey, other, **options) <= 0.95 for other in kept):
            kept.appendleft(grey)
            cv2.imwrite(out / f"{number}.jpg", bgr)


@job("frames", sizes=(15, 100, 1_000), functions=["extract_frames"], peer="scikit-image's SSIM")
def dataset_frames(frames, folder):
    video = tracked_video(folder / "clip", frames) / "video.mp4"
    return Work(
        command=["dataset", "frames", video, "--out", "command"],
        call=lambda: pigsim.extract_frames([video], "call"),
        peer=lambda: frames_by_scikit_image(video, folder / "peer"),
    )


@job("photos", sizes=(5, 50, 500), functions=["prelabel"])
def dataset_prelabel(number, folder):
    shutil.copytree(voc_photos(folder / "call", number, labelled=False), "command")
    return Work(command=["dataset", "prelabel", "command"], call=lambda: pigsim.prelabel("call"))


@job("photos", sizes=(20, 200, 2_000), functions=["import_dataset"])
def dataset_import(number, folder):
    source = voc_photos(folder / "photos", number)
    return Work(
        command=["dataset", "import", source, "--out", "command"],
        call=lambda: pigsim.import_dataset([source], "call"),
    )


@job("photos", sizes=(125, 500, 5_000), functions=["check_dataset"])
def dataset_check(number, folder):
    train = round(0.8 * number)  # whole recordings, so that none is in both splits
    data = dataset(folder / "data", train, number - train)
    return Work(command=["dataset", "check", data], call=lambda: pigsim.check_dataset(data))


@job("frames", sizes=(50, 100, 1_000), functions=["write_crops"])
def dataset_crops(frames, folder):
    source = tracked_video(folder / "clip", frames)
    return Work(
        command=["dataset", "crops", source, "--out", "command"],
        call=lambda: pigsim.write_crops([source], "call"),
    )


@job("pictures", sizes=(4, 40, 400), functions=["render_dataset"])
def dataset_render(pictures, folder):
    return Work(
        command=["dataset", "render", "--pictures", pictures, "--seed", SEED, "--out", "command"],
        call=lambda: pigsim.render_dataset([], "call", pictures=pictures, seed=SEED),
    )


@job("pigs", sizes=(2, 20, 200), functions=["render_crops"])
def dataset_render_crops(pigs, folder):
    return Work(
        command=["dataset", "render-crops", "--pigs", pigs, "--seed", SEED, "--out", "command"],
        call=lambda: pigsim.render_crops([], "call", pigs=pigs, seed=SEED),
    )


@job("photos, one epoch", sizes=(16, 32, 320), functions=["train"], peer="Ultralytics")
def train(number, folder):
    """YOLO11n at 320x320 in batches of 16, since Ultralytics trains only on squares."""
    ultralytics_settings()
    data = dataset(folder / "data", number, number // 4)
    options = ["--arch", "yolo11n", "--input-size", "320x320", "--epochs", 1, "--device", "cpu"]
    settings = {"size_px": (320, 320), "epochs": 1}
    peer_options = {"imgsz": 320, "epochs": 1, "device": "cpu", "plots": False, "amp": False}
    return Work(
        command=["train", data, "--out", "command", *options],
        call=lambda: pigsim.train(data, "call", "yolo11n", settings=settings, device="cpu"),
        peer=lambda: yolo("yolo11n.yaml").train(
            data=data / "data.yaml", project=folder, close_mosaic=0, **peer_options
        ),
    )


@job("photos, one epoch of 10 networks", sizes=(4, 8, 80), functions=["ablate"])
def ablate(number, folder):
    data = dataset(folder / "data", number, number // 4, (128, 72))
    settings = {"size_px": (96, 64), "epochs": 1}
    return Work(call=lambda: pigsim.ablate("yolov8n-egv", data, "call", settings=settings))


@job("photos", sizes=(4, 40, 400), functions=["evaluate"], peer="Ultralytics")
def evaluate_checkpoint(number, folder):
    ultralytics_settings()
    from pigsim.detector.training.checkpoint import BUNDLED_CHECKPOINT

    data, theirs = dataset(folder / "data", 1, number), bundled_for_ultralytics(folder / "peer.pt")
    return Work(
        command=["evaluate", data, "--model", BUNDLED_CHECKPOINT, "--device", "cpu"],
        call=lambda: pigsim.evaluate(data, BUNDLED_CHECKPOINT, device="cpu"),
        peer=lambda: yolo(theirs).val(
            data=data / "data.yaml", imgsz=512, device="cpu", plots=False, project=folder
        ),
    )


@job("photos", sizes=(4, 40, 400), functions=["evaluate"])
def evaluate_bundled(number, folder):
    data = dataset(folder / "data", 1, number)
    return Work(command=["evaluate", data], call=lambda: pigsim.evaluate(data))


@job("pixels wide", sizes=(160, 512, 1_600), functions=["export"], peer="Ultralytics")
def export(width_px, folder):
    """The largest input has ten times the pixels. Only pigsim checks what it wrote."""
    ultralytics_settings()
    height_px, theirs = 32 * round(width_px * 9 / 16 / 32), bundled_for_ultralytics("peer.pt")
    return Work(
        command=["export", "--out", "command.onnx", "--input-size", f"{width_px}x{height_px}"],
        call=lambda: pigsim.export(out="call.onnx", input_size_px=(width_px, height_px)),
        peer=lambda: yolo(theirs).export(
            format="onnx", imgsz=(height_px, width_px), dynamic=True, opset=17, device="cpu"
        ),
    )


@job("photos", sizes=(4, 40, 400), functions=["export"])
def export_int8(number, folder):
    data = dataset(folder / "data", number, 0)
    options = {"precision": "int8", "data": data, "input_size_px": (512, 288)}
    return Work(call=lambda: pigsim.export(out="call.onnx", **options))
