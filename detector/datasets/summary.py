"""What a dataset holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pigsim.counting.files import AnyPath
from pigsim.detector.datasets.dataset import read_dataset
from pigsim.detector.datasets.duplicates import Duplicate, near_duplicates
from pigsim.detector.datasets.labels import BadLabel, LabelledPicture, Labels


class SplitSize(NamedTuple):
    pictures: int
    pigs: int
    videos: list[str]


@dataclass(frozen=True)
class Summary:
    splits: dict[str, SplitSize]
    unlabelled: list[Path]
    """Pictures that have no label file."""
    bad: list[BadLabel]
    duplicates: list[Duplicate]

    @property
    def shared_videos(self) -> list[str]:
        """Videos that have frames in two splits, which flatters the held-out figures."""
        names = [video for split in self.splits.values() for video in split.videos]
        return sorted(video for video, count in Counter(names).items() if count > 1)

    def as_json(self) -> dict[str, Any]:
        return {
            "splits": {name: size._asdict() for name, size in self.splits.items()},
            "unlabelled": [str(path) for path in self.unlabelled],
            "bad_labels": [{**bad._asdict(), "file": str(bad.file)} for bad in self.bad],
            "near_duplicates": [
                {key: str(value) for key, value in pair._asdict().items()}
                for pair in self.duplicates
            ],
            "shared_videos": self.shared_videos,
        }


def sizes_of(splits: Mapping[str, Sequence[LabelledPicture]]) -> dict[str, SplitSize]:
    return {
        name: SplitSize(
            len(pictures),
            sum(len(picture.xyxy) for picture in pictures),
            sorted({picture.video for picture in pictures}),
        )
        for name, pictures in splits.items()
        if pictures
    }


def check_dataset(data: AnyPath) -> Summary:
    """Read every label and picture of a dataset's folder or YAML file. Nothing is changed."""
    dataset = read_dataset(data)
    if not any(dataset.splits.values()):
        dataset.split_with_pigs("train")
    seen = Labels(bad=list(dataset.bad))
    seen.look_at(each.path for pictures in dataset.splits.values() for each in pictures)
    readable = {
        name: [picture for picture in pictures if picture.path in seen.thumbnails]
        for name, pictures in dataset.splits.items()
    }
    duplicates = near_duplicates(readable, seen.thumbnails)
    return Summary(sizes_of(readable), dataset.unlabelled, seen.bad, duplicates)
