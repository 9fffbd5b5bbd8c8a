"""Someone's whole video counter: a command that takes a video and prints its totals."""

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pigsim.adapters.printed_totals import last_line, totals_printed
from pigsim.adapters.program import parse_command
from pigsim.adapters.watchdog import ended_by
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Gate
from pigsim.counting.supports import Counts, Totals

LINE_FIELDS = {"line", "x1", "y1", "x2", "y2"}
GATE_FIELDS = {"video", "width", "height", "fps", *LINE_FIELDS}

_FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")


class VideoCommand:
    """No shell runs it, so a file's name is one argument. Without `{video}`, the name goes last."""

    def __init__(
        self,
        words: Sequence[str],
        timeout_s: float,
        values: Mapping[str, object] | None = None,
        prints: str | None = None,
        counts: Counts = "both",
    ) -> None:
        self._words = [*words, *["{video}"] * ("video" not in fields_in(words))]
        self._timeout_s, self._values, self._prints = timeout_s, values or {}, prints
        self.counts = counts

    @classmethod
    def of(cls, command: str, timeout_s: float) -> "VideoCommand":
        """From the text of a --command, which may end with the wording of its totals."""
        words, _, prints = command.partition(":prints=")
        return cls(parse_command(words, f"--command {command!r}"), timeout_s, prints=prints or None)

    def __call__(self, video: Path, gate: Gate) -> Totals:
        words = filled_in(self._words, video, gate, self._values)
        try:
            done = subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=self._timeout_s,
            )
        except subprocess.TimeoutExpired:
            raise StageFailure(f"gave no totals within {self._timeout_s:g} s") from None
        except OSError as error:
            raise InputError(f"{words[0]}: cannot be run: {error.strerror}.") from None
        if done.returncode:
            raise StageFailure(f"{ended_by(done.returncode)}: {last_line(done.stderr)}")
        return totals_printed(done.stdout, done.stderr, self._prints)


def fields_in(words: Iterable[str]) -> set[str]:
    return {name for word in words for name in _FIELD.findall(word)}


def filled_in(
    words: Iterable[str], video: Path, gate: Gate, more: Mapping[str, object]
) -> list[str]:
    """The line is as people type it: in whole pixels, and with no sign to pass for an option."""
    ends_px = gate.visible_ends_px() or (gate.start_px, gate.end_px)
    line = [round(value) for end in ends_px for value in end]
    values = {
        **more,
        **dict(zip(("x1", "y1", "x2", "y2"), line, strict=True)),
        **dict(zip(("width", "height"), gate.frame_size_px, strict=True)),
        "line": ",".join(map(str, line)),
        "fps": f"{gate.fps:g}",
        "video": video.absolute(),
    }
    return [_FIELD.sub(lambda field: str(values.get(field[1], field[0])), word) for word in words]
