"""What a picture's path says of the recording that it is from, and of its place in it."""

import re
from pathlib import Path

# Folders that part pictures from their labels, and say nothing of which belong together.
KIND_FOLDERS = frozenset(
    ("images", "imgs", "jpegimages", "labels", "annotations", "xml", "xmls", "json", "txt")
)
_LAYOUT_FOLDER = re.compile(
    rf"{'|'.join(KIND_FOLDERS)}|img1|(obj_)?(train|val|valid|validation|test)(_data)?", re.I
)
_ROBOFLOW_ENDING = r"_[A-Za-z]+\.rf\.\w+$"
_LABEL_STUDIO_START = r"^(?!20\d{6})[0-9a-f]{8}(-|__)"  # eight digits from 20 on are a date


def video_of(picture: Path, root: Path) -> str:
    """The recording that a picture is from: its folder, or else its name less the frame number."""
    inside = picture.parent.relative_to(root) if picture.is_relative_to(root) else picture.parent
    folders = [
        part
        for part in inside.parts
        if not _LAYOUT_FOLDER.fullmatch(part) and part not in (inside.anchor, "..")
    ]
    name = re.sub(r"[\W_]*\d+\W*$", "", _own_name(picture)).strip(". ")
    return "-".join(folders) or name or "pictures"


def frame_order(picture: Path) -> str:
    """Sorts one recording's pictures by number, whichever folders a tool has dealt them into."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), _own_name(picture))


def _own_name(picture: Path) -> str:
    """The name that a picture had before a labelling tool added a random part to it."""
    return re.sub(f"{_LABEL_STUDIO_START}|{_ROBOFLOW_ENDING}", "", picture.stem)
