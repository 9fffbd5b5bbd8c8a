"""A dataset in YOLO's layout, split into train, val and test."""

from dataclasses import dataclass
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import suggestion
from pigsim.detector.datasets.description import SPLITS, class_names, pictures_by_split
from pigsim.detector.datasets.labels import (
    BadLabel,
    LabelledPicture,
    Labels,
    refuse_bad_labels,
)
from pigsim.detector.datasets.naming import video_of
from pigsim.detector.datasets.yolo_labels import read_yolo, yolo_label_file


@dataclass(frozen=True)
class Dataset:
    source: Path
    splits: dict[str, list[LabelledPicture]]
    unlabelled: list[Path]
    """Pictures with no label file. As in YOLO, they are taken to show no pig."""
    bad: list[BadLabel]

    def split_with_pigs(self, name: str) -> list[LabelledPicture]:
        """The pictures of a split that can be trained on or judged against."""
        if name not in SPLITS:
            raise InputError(f"unknown split {name!r}. {suggestion(name, SPLITS)}")
        pictures = self.splits[name]
        if not pictures:
            raise InputError(
                f"{self.source}: has no {name} pictures. `pigsim dataset import` splits a folder "
                "of labelled pictures."
            )
        if not any(len(picture.xyxy) for picture in pictures):
            raise InputError(
                f"{self.source}: no pig is labelled in {name}. The labels of {pictures[0].path} "
                f"belong in {yolo_label_file(pictures[0].path)}."
            )
        return pictures


def load_dataset(data: AnyPath) -> Dataset:
    """Read a dataset's folder or YAML file, and refuse it if any label is bad."""
    dataset = read_dataset(data)
    refuse_bad_labels(dataset.bad)
    return dataset


def read_dataset(data: AnyPath) -> Dataset:
    """Read a dataset's folder or YAML file, with its bad labels listed and left out."""
    source = Path(data)
    names, paths, labels = class_names(source), pictures_by_split(source), Labels()
    every_path = list(dict.fromkeys(path for split in paths.values() for path in split))
    for path in every_path:
        if (file := yolo_label_file(path)).is_file():
            read_yolo(file, path, names, labels)
    classes = labels.pig_classes()
    root = source if source.is_dir() else source.parent
    splits = {
        name: [
            LabelledPicture(path, video_of(path, root), labels.pigs_in(path, classes))
            for path in split
        ]
        for name, split in paths.items()
    }
    unlabelled = [path for path in every_path if path not in labels.boxes]
    return Dataset(source, splits, unlabelled, labels.bad)
