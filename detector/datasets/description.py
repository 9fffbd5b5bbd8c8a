"""A dataset's YAML file, in Ultralytics' format. It is read as data: `download` is never run."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from pigsim.counting.errors import InputError
from pigsim.counting.files import read_text, write_text
from pigsim.counting.io.file_names import IMAGE_SUFFIXES
from pigsim.counting.settings import validated
from pigsim.counting.versions import refuse_newer
from pigsim.detector.datasets.folders import files_under
from pigsim.detector.datasets.labels import class_key

SPLITS = ("train", "val", "test")
DESCRIPTION_FILE = "data.yaml"
DATASET_VERSION = 1

_Places = str | list[str] | None
# As labelImg and Label Studio, CVAT, and Roboflow for Darknet call the list of class names.
_NAME_LISTS = ("classes.txt", "labels/classes.txt", "obj.names", "_darknet.labels")
_FOLDER_NAMES = {"train": ("train",), "val": ("val", "valid"), "test": ("test",)}


class _Description(msgspec.Struct):
    path: str | None = None
    train: _Places = None
    val: _Places = None
    test: _Places = None
    names: list[str | int] | dict[int, str | int] = []
    pigsim_dataset: int = DATASET_VERSION


def find_description(data: Path) -> Path | None:
    """`data` if it is a file, or else the YAML file in that folder."""
    if not data.is_dir():
        return data
    usual = (data / name for name in (DESCRIPTION_FILE, "data.yml", "dataset.yaml", "dataset.yml"))
    return next((file for file in usual if file.is_file()), None)


def class_names(data: Path) -> dict[int, str]:
    """Names by class number, from the YAML file or a list such as `classes.txt`. May be empty."""
    if file := find_description(data):
        names = _read(file).names
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {number: str(name) for number, name in numbered}
    listing = next(filter(Path.is_file, map(data.joinpath, _NAME_LISTS)), None)
    return {} if listing is None else dict(enumerate(listed_names(listing)))


def numbers_called_pig(names: dict[int, str]) -> list[int]:
    return [number for number, name in names.items() if class_key(name) in ("pig", "pigs")]


def listed_names(file: Path) -> list[str]:
    return list(filter(None, map(str.strip, read_text(file).splitlines())))


def names_near(root: Path) -> Callable[[Path], dict[int, str]]:
    """Finds the class names of a folder within `root`: its own, or the nearest ones above it."""

    @cache
    def names_of(folder: Path) -> dict[int, str]:
        return class_names(folder) or ({} if folder == root else names_of(folder.parent))

    return names_of


def pictures_by_split(data: Path) -> dict[str, list[Path]]:
    """Each split's pictures, as the YAML file lists them, or else from folders named for them."""
    file = find_description(data)
    if file is None:
        return {
            split: [
                picture
                for name in _FOLDER_NAMES[split]
                for folder in (data / "images" / name, data / name / "images")
                for picture in files_under(folder, IMAGE_SUFFIXES)
            ]
            for split in SPLITS
        }
    description = _read(file)
    found = {}
    for split in SPLITS:
        places = getattr(description, split) or []
        found[split] = [
            picture
            for place in ([places] if isinstance(places, str) else places)
            for picture in _pictures_at(place, split, description.path or ".", file)
        ]
    return found


def write_description(folder: Path) -> None:
    """Describe a folder that holds `images/SPLIT` and `labels/SPLIT`."""
    splits = {split: f"images/{split}" for split in SPLITS if (folder / "images" / split).is_dir()}
    contents = {"pigsim_dataset": DATASET_VERSION, **splits, "names": {0: "pig"}}
    write_text(folder / DESCRIPTION_FILE, yaml.safe_dump(contents, sort_keys=False))


def _read(file: Path) -> _Description:
    try:
        contents: Any = yaml.safe_load(read_text(file))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = file if mark is None else f"{file}:{mark.line + 1}"
        raise InputError(f"{place}: not valid YAML: {getattr(error, 'problem', error)}") from None
    if not isinstance(contents, dict):
        raise InputError(f"{file}: expected a dataset's YAML, with train, val and names keys.")
    if "kpt_shape" in contents:  # keypoints would be read as the corners of outlines
        raise InputError(f"{file}: describes keypoints. Export the dataset for detection instead.")
    known = {key: contents[key] for key in _Description.__struct_fields__ if contents.get(key)}
    description = validated(_Description, known, str(file))
    refuse_newer(file, description.pigsim_dataset, DATASET_VERSION)
    return description


def _pictures_at(place: str, split: str, root: str, file: Path) -> list[Path]:
    place = place.replace("\\", "/")
    candidates = (
        file.parent / Path(root.replace("\\", "/")).expanduser() / place,
        file.parent / place,  # a dataset that has been moved keeps a stale `path`
        file.parent / place.removeprefix("../"),  # Roboflow writes ../train/images for train/images
    )
    found = next((path for path in candidates if path.exists()), None)
    if found is None and split == "test":  # exports list it even when they have none
        return []
    if found is None:
        raise InputError(f"{file}: {split}: {candidates[0]} does not exist.")
    if found.is_dir():
        return files_under(found, IMAGE_SUFFIXES)
    lines = (line.strip().replace("\\", "/") for line in read_text(found).splitlines())
    return [found.parent / line for line in lines if line]
