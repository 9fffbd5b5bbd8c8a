"""A clock that follows the clip, so that a script's timeouts last as many frames as at a camera.

Each thread has its own time: that of the latest frame that it read or gave to the model. A thread
that reads ahead then does not hurry the one that counts.
"""

import datetime
import threading
import time
from time import monotonic, sleep
from types import ModuleType
from typing import Any

_START_S = 1_750_000_000.0
_TICK_S = 1e-5  # scripts divide by the time between two readings
_YIELD_S = 0.001


class _ThreadTime(threading.local):
    now_s = 0.0
    follows_clip = False


_time = _ThreadTime()


def advance_to(time_s: float) -> None:
    _time.now_s, _time.follows_clip = max(_time.now_s, time_s), True


def stand_in_for_time() -> None:
    advance_to(0.0)
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, _now_s)
        setattr(time, f"{name}_ns", lambda: round(_now_s() * 1e9))
    time.sleep = _sleep  # type: ignore[assignment]
    datetime.datetime = _ClipDatetime  # type: ignore[misc]


def keep_real_time(asyncio: ModuleType) -> None:
    """An event loop waits in the operating system, so it needs the real clock."""
    asyncio.BaseEventLoop.time = lambda loop: monotonic()


def _now_s() -> float:
    _time.now_s += _TICK_S
    return _START_S + _time.now_s


def _sleep(seconds: float) -> None:
    _time.now_s += seconds
    if not _time.follows_clip:
        sleep(seconds)
    elif threading.active_count() > 1:
        sleep(min(seconds, _YIELD_S))


_RealDatetime = datetime.datetime


class _AnyDatetime(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _RealDatetime)


class _ClipDatetime(_RealDatetime, metaclass=_AnyDatetime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Any:
        return _RealDatetime.fromtimestamp(_now_s(), tz)

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(datetime.timezone.utc).replace(tzinfo=None)
