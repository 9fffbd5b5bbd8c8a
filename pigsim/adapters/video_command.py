"""Someone's whole video counter: a command that takes a video and prints its totals."""

import json
import re
import subprocess
from pathlib import Path

from pigsim.adapters.program import parse_command
from pigsim.adapters.watchdog import shortened
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Gate

_PAIR = re.compile(r"\s*(\d{1,9})\s*[ ,;/\t]\s*(\d{1,9})\s*")


class VideoCommand:
    """`{video}` and `{line}` in the command are filled in. Without `{video}`, the path goes last.

    No shell runs it, so a file's name is always one argument.
    """

    def __init__(self, command: str, timeout_s: float) -> None:
        self._words = parse_command(command, f"--command {command!r}")
        if "{video}" not in command:
            self._words.append("{video}")
        self._timeout_s = timeout_s

    def __call__(self, video: Path, gate: Gate) -> tuple[int, int]:
        """The forward and backward totals."""
        line = ",".join(f"{value:g}" for value in gate.line_px)
        words = [
            w.replace("{line}", line).replace("{video}", str(video.absolute())) for w in self._words
        ]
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
            cause = shortened(done.stderr.strip().rpartition("\n")[2])
            raise StageFailure(f"ended with status {done.returncode}: {cause}")
        return totals_in(done.stdout)


def totals_in(output: str) -> tuple[int, int]:
    """From a JSON object, the last words `forward N` and `backward N`, or a last line `N M`."""
    try:
        whole = json.loads(output)
        output = f"forward {whole['forward']} backward {whole['backward']}"
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    forward, backward = (
        re.findall(rf"""\b{word}["']?\s*[:=]?\s*(\d{{1,9}})\b(?!\.\d)""", output, re.IGNORECASE)
        for word in ("forward", "backward")
    )
    if forward and backward:
        return int(forward[-1]), int(backward[-1])
    last_line = output.strip().rpartition("\n")[2]
    if pair := _PAIR.fullmatch(last_line):
        return int(pair[1]), int(pair[2])
    raise StageFailure(f"printed {shortened(last_line)!r}, and no `forward N backward M`")
