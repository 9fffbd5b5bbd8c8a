"""What a review leaves."""

from dataclasses import dataclass
from typing import Any

from pigsim.harness.ranking.comparison import Standing


@dataclass(frozen=True)
class ReviewedVideo:
    """The totals are the counter's, as the marks correct them."""

    video: str
    marks: str | None  # the file, if there is one
    line_px: tuple[float, float, float, float]
    forward: int
    backward: int
    duration_s: float
    watched_s: float
    skipped_s: float  # since nothing moved near the line
    standing: Standing | None  # the counter against the marks, in what was watched

    def as_json(self) -> dict[str, Any]:
        about = {key: value for key, value in vars(self).items() if key != "standing"}
        return about | {"counter": self.standing and self.standing.as_json()}


@dataclass(frozen=True)
class Reviewed:
    """The videos that were opened in the page, and why any other could not be."""

    videos: tuple[ReviewedVideo, ...]
    failures: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        return {"videos": [each.as_json() for each in self.videos], "failures": self.failures}
