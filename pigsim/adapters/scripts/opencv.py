"""OpenCV's video, windows and writers stood in for, and its functions taught to follow frames."""

from bisect import bisect_left
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

import cv2
import numpy as np

from pigsim.adapters.scripts.ending import refuse, refuse_pixels
from pigsim.adapters.scripts.pictures import (
    Array,
    FrameArray,
    FramePlacement,
    keeping_placement,
    placed,
    placement_of,
)
from pigsim.adapters.scripts.playback import playing

_WINDOWS = (
    *("imshow", "namedWindow", "resizeWindow", "moveWindow", "setWindowTitle", "destroyWindow"),
    *("setWindowProperty", "destroyAllWindows", "setMouseCallback", "startWindowThread"),
)
_ANSWERS = {
    "waitKey": -1,
    "waitKeyEx": -1,
    "pollKey": -1,
    "getWindowProperty": 1.0,
    "imwrite": True,
}
_MOVING_NO_PIXEL = (
    *("cvtColor", "split", "merge", "add", "addWeighted", "multiply", "convertScaleAbs", "LUT"),
    *("bitwise_and", "bitwise_or", "copyTo", "equalizeHist", "blur", "GaussianBlur", "medianBlur"),
    *("bilateralFilter", "filter2D", "fastNlMeansDenoising", "fastNlMeansDenoisingColored"),
)
_JUDGING_PIXELS = (
    *("absdiff", "subtract", "threshold", "adaptiveThreshold", "inRange", "Canny", "Laplacian"),
    *("calcHist", "matchTemplate", "calcOpticalFlowFarneback", "accumulateWeighted"),
)
_DRAWING = ("line", "arrowedLine", "polylines", "putText", "drawMarker", "rectangle", "circle")
# A filled shape that is thinner than this share of the picture's height is a label, and no mask.
_THINNEST_MASK = 1 / 20
_CAMERAS = ("/dev/video", "://", " ! ")  # a device, a stream and a GStreamer pipeline


class ClipCapture:
    """`cv2.VideoCapture`. Whatever it is asked to open, it plays the clip."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._is_open, self._is_camera, self._next = False, False, [0]
        self._grabbed: int | None = None
        if arguments or options:
            self.open(*arguments, **options)

    def open(self, *arguments: Any, **options: Any) -> bool:
        source = str([*arguments, *options.values()][0])
        self._is_camera = source.isdigit() or any(each in source for each in _CAMERAS)
        self._is_open, self._next = True, playing().camera_position if self._is_camera else [0]
        return True

    def isOpened(self) -> bool:
        return self._is_open

    def release(self) -> None:
        self._is_open = False

    def getBackendName(self) -> str:
        return "FFMPEG"

    def setExceptionMode(self, enable: bool) -> None:
        pass

    def grab(self) -> bool:
        is_taken = self._is_open and playing().take(self._next[0])
        self._grabbed = self._next[0] if is_taken else None
        self._next[0] += is_taken
        return is_taken

    def retrieve(self, image: Array | None = None, flag: int = 0) -> tuple[bool, Array | None]:
        if self._grabbed is None:
            return False, None
        picture = playing().picture(self._grabbed)
        if image is not None and image.shape == picture.shape:
            np.copyto(image, picture)
        return True, picture

    def read(self, image: Array | None = None) -> tuple[bool, Array | None]:
        self.grab()
        return self.retrieve(image)

    def get(self, key: int) -> float:
        clip, frames, done = playing().clip, playing().frames, self._next[0]
        values = {
            cv2.CAP_PROP_FRAME_WIDTH: clip.size_px[0],
            cv2.CAP_PROP_FRAME_HEIGHT: clip.size_px[1],
            cv2.CAP_PROP_FPS: clip.fps,
            cv2.CAP_PROP_FRAME_COUNT: -1 if self._is_camera else frames,
            cv2.CAP_PROP_POS_FRAMES: done,
            cv2.CAP_PROP_POS_MSEC: 1000 * clip.time_s[done - 1] if done else 0,
            cv2.CAP_PROP_POS_AVI_RATIO: done / max(frames, 1),
        }
        return float(values.get(key, 0) if self._is_open else 0)

    def set(self, key: int, value: float) -> bool:
        if self._is_camera:
            needs = {
                cv2.CAP_PROP_FRAME_WIDTH: "frame_size_px=WxH",
                cv2.CAP_PROP_FRAME_HEIGHT: "frame_size_px=WxH",
                cv2.CAP_PROP_FPS: f"fps={value:g}",
            }
            if key in needs and round(value) != round(self.get(key)):
                refuse("asks its camera for another format", f"Add :supports.{needs[key]}")
            return True
        if key == cv2.CAP_PROP_POS_MSEC:
            value = bisect_left(playing().clip.time_s, value / 1000 - 0.5 / playing().clip.fps)
        elif key != cv2.CAP_PROP_POS_FRAMES:
            return False
        self._next[0] = min(max(int(value), 0), playing().frames)
        return True


class IdleWriter:
    """`cv2.VideoWriter`, writing nothing."""

    fourcc = staticmethod(cv2.VideoWriter.fourcc)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def open(self, *arguments: Any, **options: Any) -> bool:
        return True

    isOpened = write = release = set = get = open


class _PlacingEqualiser:
    def __init__(self, real: Any) -> None:
        self._real, self.apply = real, keeping_placement(real.apply)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def stand_in(module: ModuleType) -> None:
    cv2.setNumThreads(0)  # a pool of threads would not survive the fork
    make_equaliser = cv2.createCLAHE
    changes: dict[str, Any] = {
        "VideoCapture": ClipCapture,
        "VideoWriter": IdleWriter,
        "createCLAHE": lambda *given, **named: _PlacingEqualiser(make_equaliser(*given, **named)),
    }
    changes |= {name: _answering(_ANSWERS.get(name)) for name in (*_WINDOWS, *_ANSWERS)}
    changes |= {name: keeping_placement(getattr(cv2, name)) for name in _MOVING_NO_PIXEL}
    changes |= {name: _refusing_frames(name) for name in _JUDGING_PIXELS}
    changes |= {name: _moving(getattr(cv2, name), move) for name, move in _MOVES.items()}
    changes |= {name: _drawing_only_masks(name) for name in _DRAWING}
    vars(module).update(changes)


def _answering(answer: object) -> Callable[..., object]:
    return lambda *arguments, **options: answer


def _refusing_frames(name: str) -> Callable[..., Any]:
    function = getattr(cv2, name)

    def checked(*arguments: Any, **options: Any) -> Any:
        given = [*arguments, *options.values()]
        if any(map(placement_of, given[0] if isinstance(given[0], list) else given)):
            refuse_pixels(f"looks at pixels with cv2.{name}")
        return function(*arguments, **options)

    return checked


def _drawing_only_masks(name: str) -> Callable[..., Any]:
    """All else is drawn on a scrap, where it costs nothing and wrong arguments still raise."""
    draw = getattr(cv2, name)
    filled_px = {"rectangle": _filled_rectangle_px, "circle": _filled_circle_px}.get(name)

    def drawn(img: Any, *arguments: Any, **options: Any) -> Any:
        if not (isinstance(img, FrameArray) and img.flags.c_contiguous):
            return draw(img, *arguments, **options)
        draw(np.empty((1, 1, *img.shape[2:]), img.dtype), *arguments, **options)
        if filled_px and filled_px(*arguments, **options) >= _THINNEST_MASK * len(img):
            draw(img, *arguments, **options)
        return img

    return drawn


def _filled_rectangle_px(*arguments: Any, **options: Any) -> float:
    """Its shorter side, or 0 for an outline. It may be given as x, y, width and height."""
    is_sized = "rec" in options or (bool(arguments) and len(arguments[0]) == 4)
    names = ("rec",) if is_sized else ("pt1", "pt2")
    given = dict(zip((*names, "color", "thickness"), arguments, strict=False)) | options
    if given.get("thickness", 1) >= 0:
        return 0
    if is_sized:
        return float(min(given["rec"][2:]))
    return float(min(abs(a - b) for a, b in zip(given["pt1"], given["pt2"], strict=True)))


def _filled_circle_px(
    center: Any, radius: int, color: Any, thickness: int = 1, *rest: Any, **named: Any
) -> float:
    return 2 * radius if thickness < 0 else 0


def _moving(
    function: Callable[..., Any], move: Callable[..., FramePlacement]
) -> Callable[..., Any]:
    """`move` takes the source's placement, the result's shape and the function's arguments."""

    @wraps(function)
    def follow(src: Any, *arguments: Any, **options: Any) -> Any:
        before, result = placement_of(src), function(src, *arguments, **options)
        if before is None:
            return result
        return placed(result, move(before, result.shape, src, *arguments, **options))

    return follow


def _resized(
    before: FramePlacement, shape: Any, src: Array, *rest: Any, **named: Any
) -> FramePlacement:
    return before.moved((shape[1] / src.shape[1], shape[0] / src.shape[0]), (0, 0), shape)


def _flipped(
    before: FramePlacement, shape: Any, src: Array, flipCode: int, *rest: Any, **named: Any
) -> FramePlacement:
    in_x, in_y = flipCode != 0, flipCode <= 0
    return before.moved((1 - 2 * in_x, 1 - 2 * in_y), (in_x * shape[1], in_y * shape[0]), shape)


def _rotated(
    before: FramePlacement, shape: Any, src: Array, rotateCode: int, *rest: Any, **named: Any
) -> FramePlacement:
    if rotateCode == cv2.ROTATE_180:
        return _flipped(before, shape, src, -1)
    return _flipped(before.turned(), shape, src, int(rotateCode == cv2.ROTATE_90_CLOCKWISE))


def _bordered(
    before: FramePlacement,
    shape: Any,
    src: Array,
    top: int,
    bottom: int,
    left: int,
    *rest: Any,
    **named: Any,
) -> FramePlacement:
    return before.moved((1, 1), (left, top), shape)


_MOVES: dict[str, Callable[..., FramePlacement]] = {
    "resize": _resized,
    "pyrDown": _resized,
    "flip": _flipped,
    "rotate": _rotated,
    "transpose": lambda before, *rest, **named: before.turned(),
    "copyMakeBorder": _bordered,
}
