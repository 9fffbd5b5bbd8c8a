"""Pairs the pictures in a folder with their label files, in whichever format those are."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.io.file_names import IMAGE_SUFFIXES
from pigsim.counting.settings import suggestion
from pigsim.detector.datasets.anylabeling_labels import read_anylabeling
from pigsim.detector.datasets.description import names_near
from pigsim.detector.datasets.folders import files_under
from pigsim.detector.datasets.labels import Labels
from pigsim.detector.datasets.naming import KIND_FOLDERS
from pigsim.detector.datasets.voc_labels import read_voc
from pigsim.detector.datasets.yolo_labels import read_yolo

SUFFIX_OF_FORMAT = {"x-anylabeling": ".json", "voc": ".xml", "yolo": ".txt"}


def suffix_of(label_format: str) -> str:
    if label_format not in SUFFIX_OF_FORMAT:
        raise InputError(
            f"unknown label format {label_format!r}. {suggestion(label_format, SUFFIX_OF_FORMAT)}"
        )
    return SUFFIX_OF_FORMAT[label_format]


def label_files(folder: Path, suffixes: Collection[str]) -> dict[Path, list[Path]]:
    """Every picture, with the label files beside it or in a matching `labels` or `Annotations`."""

    def place(path: Path) -> tuple[str, ...]:
        parts = path.relative_to(folder).parent.parts
        return (*(part for part in parts if part.lower() not in KIND_FOLDERS), path.stem)

    files_at = defaultdict(list)
    for file in files_under(folder, suffixes):
        files_at[place(file)].append(file)
    return {picture: files_at[place(picture)] for picture in files_under(folder, IMAGE_SUFFIXES)}


def read_folder(folder: Path, label_format: str | None, labels: Labels) -> list[Path]:
    """Add a folder's labels to `labels`, and give all its pictures."""
    suffixes = [suffix_of(label_format)] if label_format else list(SUFFIX_OF_FORMAT.values())
    files_of, names_of = label_files(folder, suffixes), names_near(folder)
    labels.look_at(picture for picture, files in files_of.items() if files)
    for picture, files in files_of.items():
        if len(files) > 1:
            raise InputError(
                f"{picture} has several label files: {', '.join(map(str, files))}. "
                "Choose with --format, or remove the stale ones."
            )
        for file in files if picture in labels.thumbnails else ():
            if file.suffix.lower() == ".json":
                read_anylabeling(file, picture, labels)
            elif file.suffix.lower() == ".xml":
                read_voc(file, picture, labels)
            else:
                read_yolo(file, picture, names_of(file.parent), labels)
    return list(files_of)
