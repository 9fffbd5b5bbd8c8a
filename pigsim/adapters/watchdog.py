"""Runs other people's code where it can be given up on.

All of it runs on one thread, a call at a time, so it need not be safe for threads. A call that
stops making progress is interrupted and left behind, and a new thread takes over.
"""

import ctypes
import os
import signal
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn, TypeVar

from pigsim.counting.errors import InputError, StageFailure

Result = TypeVar("Result")

_POLLS = 5
_INTERRUPTIONS = 30
# Code that has hung once is likely to in every later trial, and a run has thousands.
PATIENCE_AFTER_A_HANG = 1 / 20
_LONGEST_MESSAGE = 300

_hung: set[uuid.UUID] = set()


class Nonsense(Exception):
    """What an adapter raises about an answer that it cannot use."""


class Watchdog:
    """Reports code that raises, hangs or returns nonsense as a `StageFailure`."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self.name, self.timeout_s = name, timeout_s
        self._identity = uuid.uuid4()  # shared by the copies that a worker is sent

    def run(self, work: Callable[[], Result], doing: Callable[[], str], slack: float = 1) -> Result:
        """The result of `work`. It hangs if what it is `doing` stays the same for too long."""
        patience_s = (
            slack * self.timeout_s * (PATIENCE_AFTER_A_HANG if self._identity in _hung else 1)
        )
        try:
            return _runner.run(work, doing, patience_s)
        except _Hang as hang:
            _hung.add(self._identity)
            problem = f"hung {doing()}{hang}. If it is only slow, declare a longer timeout_s"
        except _Raised as raised:
            error = raised.error
            if isinstance(error, InputError | KeyboardInterrupt):
                raise error from None
            if isinstance(error, Nonsense):
                raise StageFailure(f"{self.name} {error}, {doing()}") from None
            place = _place(traceback.extract_tb(error.__traceback__))
            if isinstance(error, _Exit):
                problem = f"crashed: it called os._exit({error}) {doing()}{place}"
                raise StageFailure(f"{self.name} {problem}") from None
            problem = f"raised {summary(error)} {doing()}{place}"
            raise StageFailure(f"{self.name} {problem}") from error
        raise StageFailure(f"{self.name} {problem}")


def shortened(value: object) -> str:
    """Someone else's text, on one printable line of bounded length."""
    text = " ".join(str(value).split())[: _LONGEST_MESSAGE + 1]
    text = "".join(each if each.isprintable() else "\ufffd" for each in text)
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}..."


def ended_by(status: int) -> str:
    """How a process ended, from its status as `subprocess` gives it."""
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-status).name}"
    return f"ended with status {status}"


class _Exit(BaseException):
    pass


class _Hang(Exception):
    pass


class _Raised(Exception):
    def __init__(self, error: BaseException) -> None:
        self.error = error


class _Runner:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._turn = threading.Lock()
        self._thread: threading.Thread | None = None
        self._exit: _Exit | None = None

    def exit(self, status: int) -> NoReturn:
        """In place of `os._exit`, which would end pigsim too, perhaps with a status of success."""
        if threading.current_thread() is not self._thread:
            _real_exit(status)
        self._exit = _Exit(status)
        raise self._exit

    def run(
        self, work: Callable[[], Result], doing: Callable[[], str], patience_s: float
    ) -> Result:
        future: Future[Result] = Future()
        if threading.current_thread() is self._thread:
            _do(work, future)  # a counter that itself uses pigsim
        else:
            with self._turn:
                if self._thread is None:
                    self._start()
                self._jobs.put((work, future))
                try:
                    self._wait(future, doing, patience_s)
                except BaseException:
                    self._abandon(future)
                    raise
        exited, self._exit = self._exit, None  # which stands even if the code caught it
        if (error := exited or future.exception()) is not None:
            raise _Raised(error)
        return future.result()

    def _start(self) -> None:
        os._exit = self.exit
        self._jobs: SimpleQueue[Any] = SimpleQueue()
        self._thread = threading.Thread(target=_serve, args=[self._jobs], daemon=True)
        self._thread.start()

    def _wait(self, future: Future[Any], doing: Callable[[], str], patience_s: float) -> None:
        # Counting polls, not time, forgives a machine that was asleep.
        latest, quiet_polls = None, 0
        while not wait([future], patience_s / _POLLS).done:
            now = doing()
            latest, quiet_polls = now, quiet_polls + 1 if now == latest else 0
            if quiet_polls == _POLLS:
                stack = traceback.extract_stack(sys._current_frames()[self._ident])
                raise _Hang(_place(stack, with_line=False))

    @property
    def _ident(self) -> int:
        return (self._thread and self._thread.ident) or 0

    def _abandon(self, future: Future[Any]) -> None:
        thread, self._thread = ctypes.c_ulong(self._ident), None
        self._jobs.put(None)
        # A loop with a bare `except` swallows those that do not land between its tries.
        for _ in range(_INTERRUPTIONS):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))
            if wait([future], timeout=0.001).done:
                break


def _serve(jobs: SimpleQueue[Any]) -> None:
    try:
        while job := jobs.get():
            _do(*job)
            del job
    except SystemExit:
        pass


def _do(work: Callable[[], Result], future: Future[Result]) -> None:
    try:
        result = work()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)


def summary(error: BaseException) -> str:
    with suppress(Exception):  # its own __str__ may be broken
        return shortened(f"{type(error).__name__}({error})")
    return type(error).__name__


def _place(stack: traceback.StackSummary, with_line: bool = True) -> str:
    """The deepest call within the first file that the adapters called into."""
    ours = [Path(call.filename).parent == Path(__file__).parent for call in stack]
    theirs = [
        call
        for position, call in enumerate(stack)
        if any(ours[:position]) and not ours[position] and not call.filename.startswith("<")
    ]
    if not theirs:
        return ""
    call = [call for call in theirs if call.filename == theirs[0].filename][-1]
    line = f" line {call.lineno}" if with_line else ""
    return f" ({Path(call.filename).name}{line}, in {call.name})"


_runner, _real_exit = _Runner(), os._exit
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_runner.reset)
