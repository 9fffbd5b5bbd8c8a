"""Gathers labelled pictures and videos, in any of the formats, into one split dataset."""

import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_text
from pigsim.detector.datasets.description import write_description
from pigsim.detector.datasets.duplicates import near_duplicates
from pigsim.detector.datasets.folders import Sources, as_paths, distinct_names, new_folder
from pigsim.detector.datasets.frame_filter import PAPERS_FILTER, FrameChoice, FrameFilter
from pigsim.detector.datasets.frames import write_frame
from pigsim.detector.datasets.labels import LabelledPicture, Labels, refuse_bad_labels
from pigsim.detector.datasets.loose_labels import read_folder
from pigsim.detector.datasets.naming import frame_order, video_of
from pigsim.detector.datasets.sequences import LabelledFrame, LabelledVideo, labelled_videos
from pigsim.detector.datasets.splitting import Splits, split_by_video
from pigsim.detector.datasets.summary import Summary, sizes_of
from pigsim.detector.datasets.yolo_labels import yolo_text


def import_dataset(
    sources: Sources,
    out: AnyPath,
    *,
    classes: Collection[str] = (),
    label_format: str | None = None,
    val_share: float = 0.2,
    test_share: float = 0.0,
    val_videos: Collection[str] = (),
    frames: FrameChoice = PAPERS_FILTER,
    from_zero: bool = False,
    keep_unlabelled: bool = False,
) -> Summary:
    """Copy pictures and labels into `out`, in YOLO's layout with one class, split by video.

    Nothing is written if any label is bad. Held-out pictures that repeat an earlier split's are
    left out, and so are pictures with no label file, unless `keep_unlabelled` says that they show
    no pig. `frames` thins out labelled videos.
    """
    paths = as_paths(sources)
    videos = [video for path in paths for video in labelled_videos(path)]
    with new_folder(out) as folder, tempfile.TemporaryDirectory(dir=folder) as scratch:
        video_of_photo, labels = _photos(paths, videos, label_format)
        unlabelled = [path for path in video_of_photo if path not in labels.boxes]
        if keep_unlabelled and not labels.bad:
            labels.look_at(unlabelled)
        refuse_bad_labels(labels.bad)
        pigs = labels.pig_classes(classes)
        pictures = [
            LabelledPicture(path, video, labels.pigs_in(path, pigs))
            for path, video in video_of_photo.items()
            if path in labels.thumbnails
        ]
        taken = list({picture.video for picture in pictures})
        names = distinct_names([*taken, *(video.name for video in videos)])[len(taken) :]
        for video, name in zip(videos, names, strict=True):
            pictures += _frames(
                video.labelled_frames(from_zero, classes), name, frames, Path(scratch)
            )
        if not any(len(picture.xyxy) for picture in pictures):
            raise InputError(
                f"no labelled pig in {', '.join(map(str, paths))}. Give a folder that holds both "
                "pictures and their YOLO, Pascal VOC or X-AnyLabeling files, or videos with "
                "MOTChallenge labels."
            )
        splits = split_by_video(pictures, val_share, test_share, val_videos)
        labels.look_at(picture.path for picture in pictures)
        duplicates = near_duplicates(splits, labels.thumbnails)
        repeats = {duplicate.picture for duplicate in duplicates}
        splits = {
            split: [picture for picture in own if picture.path not in repeats]
            for split, own in splits.items()
        }
        for split in ("train", "val"):
            if not any(len(picture.xyxy) for picture in splits[split]):
                raise InputError(
                    f"the {split} split would have no pig of its own. Label more pictures, or "
                    "choose the split with --val or --val-video."
                )
        _write(splits, folder)
    return Summary(sizes_of(splits), unlabelled, [], duplicates)


def _photos(
    sources: Sequence[Path], videos: Sequence[LabelledVideo], label_format: str | None
) -> tuple[dict[Path, str], Labels]:
    """The recording of each photo, in the order of their frames, and their labels."""
    labels, video_of_photo = Labels(), {}
    frame_folders = {video.frames for video in videos}
    for source in filter(Path.is_dir, sources):
        prefix = f"{source.resolve().name}-" if len(sources) > 1 else ""
        for path in sorted(read_folder(source, label_format, labels), key=frame_order):
            if path.parent not in frame_folders:
                video_of_photo[path] = prefix + video_of(path, source)
    return video_of_photo, labels


def _frames(
    frames: Iterator[LabelledFrame], name: str, choice: FrameChoice, scratch: Path
) -> Iterator[LabelledPicture]:
    chosen = FrameFilter(choice)
    for picture, xyxy_px, _ in frames:
        if chosen.keeps(picture):
            path = write_frame(scratch, name, picture)
            yield LabelledPicture(path, name, xyxy_px / np.tile(picture.size_px, 2))


def _write(splits: Splits, folder: Path) -> None:
    for split, pictures in splits.items():
        stems = distinct_names(picture.path.stem for picture in pictures)
        for picture, stem in zip(pictures, stems, strict=True):
            copy = folder / "images" / split / picture.video / (stem + picture.path.suffix.lower())
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(picture.path, copy)
            labels = folder / "labels" / split / picture.video / f"{stem}.txt"
            write_text(labels, yolo_text(picture.xyxy))
    write_description(folder)
