"""A program in any language as a tracker or counter, over JSON lines.

pigsim writes one line to its standard input, and it answers each with one line. A new process
starts for each clip. `docs/your-counter.md` specifies the messages.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import msgspec

from pigsim.adapters.watchdog import Nonsense, Watchdog, ended_by, shortened
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Gate

PROTOCOL_VERSION = 1

_MAX_LINE_BYTES = 1_000_000
_GREETING_TIMEOUT_S = 10.0
_EXIT_TIMEOUT_S = 1.0
_MOST_SPARES = 3
_SPARE_SLACK_S = 1.0


class Program:
    """A running program, with the `update` of a user's class."""

    def __init__(self, command: list[str]) -> None:
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"{command[0]}: cannot be run: {error.strerror}.") from None
        self.pigsim_kill = weakref.finalize(self, end_process, self._process)
        self.state_bytes: int | None = None
        self.zones_px: Any = {}

    def greet(self, role: str) -> Any:
        """Agree on the protocol, and return what the program declares."""
        answer = self._ask({"type": "hello", "protocol": PROTOCOL_VERSION, "role": role})
        if answer.get("protocol") != PROTOCOL_VERSION:
            raise Nonsense(
                f"answered hello with {shortened(answer)}, where this pigsim needs "
                f'{{"protocol": {PROTOCOL_VERSION}}}'
            )
        return answer.get("supports", {})

    def start(self, role: str, gate: Gate, settings: dict[str, Any]) -> "Program":
        self.greet(role)
        answer = self._ask({"type": "start", "gate": asdict(gate), "settings": settings})
        self.zones_px = answer.get("zones_px", {})
        return self

    def _ask_about(self, frame: Any) -> dict[str, Any]:
        return self._ask({"type": "frame", **frame._asdict(), "class_id": frame.class_id})

    def _ask(self, message: dict[str, Any]) -> dict[str, Any]:
        process: Any = self._process
        with suppress(BrokenPipeError):  # what it last wrote, or its status, says more
            process.stdin.write(_ENCODER.encode(message) + b"\n")
            process.stdin.flush()
        line = process.stdout.readline(_MAX_LINE_BYTES)
        if not line:
            raise Nonsense(f"{ended_by(process.wait())} and gave no answer")
        try:
            answer = msgspec.json.decode(line, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            text = shortened(line.decode(errors="replace"))
            raise Nonsense(
                f"wrote {text!r} in place of a JSON object (logs belong on standard error)"
            ) from None
        if "error" in answer:
            raise Nonsense(f"reported the error {shortened(answer['error'])!r}")
        return answer


class ProgramCounter(Program):
    def update(self, frame: Any) -> Any:
        return self._totals(self._ask_about(frame))

    def finish(self) -> Any:
        totals = self._totals(self._ask({"type": "finish"}))
        process: Any = self._process
        with suppress(subprocess.TimeoutExpired, BrokenPipeError):
            process.stdin.close()
            process.wait(_EXIT_TIMEOUT_S)
        self.pigsim_kill()
        return totals

    def _totals(self, answer: dict[str, Any]) -> Any:
        size = answer.get("state_bytes")
        self.state_bytes = size if type(size) is int else None
        totals = [answer[key] for key in ("forward", "backward") if key in answer]
        if len(totals) == 2:
            return totals
        single = answer.get("net", totals[0] if totals else None)
        return single if isinstance(single, int | float) else answer


class ProgramTracker(Program):
    def update(self, frame: Any) -> Any:
        answer = self._ask_about(frame)
        if not {"track_id", "xyxy_px"} <= answer.keys():
            raise Nonsense(f"answered {shortened(answer)}, without track_id and xyxy_px")
        ids = answer["track_id"]
        if "class_id" in answer and isinstance(ids, list):
            answer.setdefault("score", [1] * len(ids))
        keys = ("track_id", "xyxy_px", "score", "class_id")
        return [answer[key] for key in keys if key in answer]


class Spares:
    """Processes that start on idle cores, each for one of the clips to come.

    Starting takes longer than most clips do. A spare is told nothing until its turn.
    """

    def __init__(self) -> None:
        self._waiting: deque[Program] = deque()
        self._clips, self._most = 0, _MOST_SPARES
        self._patience_s = 0.0

    def take(self, launch: Callable[[], Program], start: Callable[[Program], Program]) -> Program:
        program = self._started_spare(start) if self._waiting else None
        if program is None:
            began_s = time.monotonic()
            program = start(launch())
            self._patience_s = 2 * (time.monotonic() - began_s) + _SPARE_SLACK_S
        while len(self._waiting) < min(self._clips, self._most):
            self._waiting.append(launch())
        self._clips += 1
        return program

    def _started_spare(self, start: Callable[[Program], Program]) -> Program | None:
        spare = self._waiting.popleft()
        # One that is slower than a fresh start is held up by the others, as by a lock they hold.
        timer = threading.Timer(self._patience_s, self._give_up)
        timer.daemon = True
        timer.start()
        try:
            return start(spare)
        except Nonsense:  # it may not bear waiting, or a second copy of itself
            self._give_up()
            return None
        finally:
            timer.cancel()
            timer.join()

    def _give_up(self) -> None:
        self._most = 0
        self._waiting.clear()


def words_of(text: str, place: str) -> list[str]:
    """A command's words, split as a shell would. No shell runs it."""
    splitter = shlex.shlex(text, posix=True)
    splitter.whitespace_split, splitter.commenters = True, ""
    if sys.platform == "win32":
        splitter.escape = ""  # there, backslashes part a path's folders
    try:
        return list(splitter)
    except ValueError as error:
        raise InputError(f"{place}: {str(error).lower()}.") from None


def parse_command(text: str, place: str) -> list[str]:
    """The words of a command whose program exists."""
    command = words_of(text, place)
    if not command or not shutil.which(command[0]):
        raise InputError(
            f"{place}: no such program. Start with one that is on the PATH, such as node, "
            "or an executable file, such as ./counter."
        )
    return command


def declared_by(name: str, command: list[str], role: str) -> Any:
    """Run a program once, to learn what it supports."""
    program = Program(command)
    try:
        return Watchdog(name, _GREETING_TIMEOUT_S).run(
            lambda: program.greet(role), lambda: "when greeted"
        )
    except StageFailure as failure:
        problem = str(failure).partition(". If it is only slow")[0]
        raise InputError(f"{problem}. It must answer each line with one, and flush it.") from None
    finally:
        program.pigsim_kill()


def end_process(process: Any) -> None:
    if process.returncode is None and os.name == "posix":
        # A shell script's own children go with it.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    # Closing the buffered pipes would wait for a thread that is stuck reading or writing them.
    process.stdin.raw.close()
    process.stdout.raw.close()


_ENCODER = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())
