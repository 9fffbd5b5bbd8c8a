"""Blank frames, and which part of which frame any array that is made from one shows.

An array's memory is registered with its placement, so any view of it can be placed from its
strides. Copies and OpenCV's results are registered as they are made. Whatever else a script does
gives an array with no placement, which the model refuses.
"""

import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.adapters.scripts.ending import refuse_pixels

Array = NDArray[Any]

# Mid grey passes for a lit corridor, and stays clear of black and white when it is brightened.
GREY = 100
_LEAST_SEEN_SHARE = 0.25
_MOST_MAPPED = 128  # each holds a file descriptor
_COMPARISONS = (np.subtract, np.equal, np.not_equal, np.array_equal, np.allclose)


class FramePlacement(NamedTuple):
    """A frame's place in an array: x and y may be exchanged, and are then scaled and shifted."""

    position: int  # of the frame in the clip
    seen_px: tuple[float, float, float, float]  # the part of the array that shows the frame
    is_turned: bool = False
    scale: tuple[float, float] = (1, 1)
    shift_px: tuple[float, float] = (0, 0)

    def moved(
        self, scale: tuple[float, float], shift_px: tuple[float, float], shape: tuple[int, ...]
    ) -> "FramePlacement":
        """After the array is scaled, shifted and cut to `shape`."""
        (sx, sy), (dx, dy), (x1, y1, x2, y2) = scale, shift_px, self.seen_px
        left, right = sorted((x1 * sx + dx, x2 * sx + dx))
        top, bottom = sorted((y1 * sy + dy, y2 * sy + dy))
        return self._replace(
            seen_px=(max(left, 0), max(top, 0), min(right, shape[1]), min(bottom, shape[0])),
            scale=(self.scale[0] * sx, self.scale[1] * sy),
            shift_px=(self.shift_px[0] * sx + dx, self.shift_px[1] * sy + dy),
        )

    def turned(self) -> "FramePlacement":
        """After the array's rows and columns are exchanged."""
        x1, y1, x2, y2 = self.seen_px
        swapped = self.scale[::-1], self.shift_px[::-1]
        return FramePlacement(self.position, (y1, x1, y2, x2), not self.is_turned, *swapped)


class FrameArray(np.ndarray[Any, Any]):
    """An array whose copies, and the results of arithmetic on it, keep its placement."""

    def copy(self, *arguments: Any, **options: Any) -> Any:
        return placed_like(np.asarray(self).copy(*arguments, **options), [self])

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return placed_like(np.asarray(self).astype(*arguments, **options), [self])

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self)[index] = value
        if (pasted := placement_of(value)) is not None:
            placed(np.asarray(self)[index], pasted)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        _refuse_comparing(ufunc, inputs)
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        if "where" in options:
            options["where"] = _plain(options["where"])
        result = getattr(ufunc, method)(*map(_plain, inputs), **options)
        return placed_like(result, inputs) if method == "__call__" else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        _refuse_comparing(function, arguments)
        result = super().__array_function__(function, types, arguments, options)
        if function is np.copyto and (pasted := placement_of(arguments[1])) is not None:
            placed(arguments[0], pasted)
        return placed_like(result, arguments) if function in (np.copy, np.where) else result


class _Memory(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    placement: FramePlacement
    watch: object  # removes this entry when the memory is freed


_memories: dict[int, _Memory] = {}


def blank_frame(position: int, size_px: tuple[int, int]) -> Array:
    """Filling a frame takes as long as tracking it, so it is a copy-on-write map of a grey file."""
    width, height = size_px
    shape = height, width, 3
    if len(_memories) < _MOST_MAPPED:
        mapped = mmap.mmap(grey_file(size_px).fileno(), 0, access=mmap.ACCESS_COPY)
        pixels: Array = np.ndarray(shape, np.uint8, mapped)
    else:
        pixels = np.full(shape, GREY, np.uint8)
    return placed(pixels, FramePlacement(position, (0, 0, width, height)))


@lru_cache(maxsize=4)
def grey_file(size_px: tuple[int, int]) -> IO[bytes]:
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    np.full((*size_px, 3), GREY, np.uint8).tofile(file)
    return file


def placed(array: Array, placement: FramePlacement | None) -> Array:
    """The array as a `FrameArray`. If it is part of one that shows something else, neither is."""
    if placement is None or placement_of(array) != placement:
        owner = _owner(array)
        key, memories = id(owner), _memories
        memories.pop(key, None)
        if placement and array.flags.c_contiguous and array.nbytes == owner.nbytes:
            watch = weakref.ref(owner, lambda _: memories.pop(key, None))
            memories[key] = _Memory(_address(array), array.shape, array.strides, placement, watch)
    return array if isinstance(array, FrameArray) else array.view(FrameArray)


def placed_like(result: Any, sources: Iterable[object]) -> Any:
    """A result that was computed pixel by pixel, with the placement that its sources agree on."""
    known = {(each.shape[:2], placement_of(each)) for each in sources if _is_picture(each)}  # type: ignore[attr-defined]
    known = {each for each in known if each[1] is not None}
    if not (known and _is_picture(result)):
        return result
    shape, placement = known.pop()
    return placed(result, placement if not known and shape == result.shape[:2] else None)


def keeping_placement(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that moves no pixel. It may take or give a sequence of channels."""

    @wraps(function)
    def keep(*arguments: Any, **options: Any) -> Any:
        result, sources = function(*arguments, **options), [*arguments, *options.values()]
        if isinstance(sources[0], tuple | list):
            sources = list(sources[0])
        if isinstance(result, tuple):
            return tuple(placed_like(each, sources) for each in result)
        return placed_like(result, sources)

    return keep


def stand_in_for_copying() -> None:
    """numpy's own ways to copy an array ask nothing of its class."""

    def keeping(function: Callable[..., Any]) -> Callable[..., Any]:
        def copy(*arguments: Any, **options: Any) -> Any:
            result = function(*arguments, **options)
            if arguments and type(arguments[0]) is FrameArray:
                return placed_like(result, arguments[:1])
            return result

        return copy

    for name in ("array", "ascontiguousarray"):
        setattr(np, name, keeping(getattr(np, name)))


def placement_of(array: Any) -> FramePlacement | None:
    if not _is_picture(array) or (memory := _memories.get(id(_owner(array)))) is None:
        return None
    offset, (row_bytes, pixel_bytes) = _address(array) - memory.address, memory.strides[:2]
    if offset == 0 and (array.shape, array.strides) == (memory.shape, memory.strides):
        return memory.placement
    placement, (first_row, within) = memory.placement, divmod(offset, row_bytes)
    # The memory's x and y: where the view starts, the bytes to the next, and how many there are.
    axes = [
        (within // pixel_bytes, pixel_bytes, memory.shape[1]),
        (first_row, row_bytes, memory.shape[0]),
    ]
    if abs(array.strides[0]) < abs(array.strides[1]):
        placement, axes = placement.turned(), axes[::-1]
    scale, shift_px = [], []
    for (first, unit, size), axis in zip(axes, (1, 0), strict=True):
        step, rest = divmod(array.strides[axis], unit)
        if rest or not step or not 0 <= first + step * (array.shape[axis] - 1) < size:
            return None
        scale.append(1 / step)
        shift_px.append(-(first + (step < 0)) / step)
    return placement.moved((scale[0], scale[1]), (shift_px[0], shift_px[1]), array.shape)


def boxes_in(picture: Array, placement: FramePlacement, rows: Array) -> Array:
    """A frame's rows as they lie in a picture, less what is cut off or painted over."""
    rows, pixels = rows.copy(), np.asarray(picture)
    height, width = pixels.shape[:2]
    whole = seen = rows[:, :4].reshape(-1, 2, 2)
    if placement != FramePlacement(placement.position, (0, 0, width, height)):
        corners = whole[..., :: -1 if placement.is_turned else 1]
        whole = np.sort(corners * placement.scale + placement.shift_px, axis=1)
        seen = whole.clip(placement.seen_px[:2], placement.seen_px[2:])
    x, y = np.minimum(seen.astype(np.intp), (width - 1, height - 1)).T
    at_corners = pixels[y[:, None], x].reshape(4, len(rows), *pixels.shape[2:])
    if seen is whole and (at_corners == GREY).all():
        return rows
    seen = seen.copy()
    for row in np.flatnonzero(_is_paint(at_corners).any(axis=0)):
        seen[row] = _unpainted(pixels, seen[row])
    seen_area, area = ((each[:, 1] - each[:, 0]).prod(axis=1) for each in (seen, whole))
    rows[:, :4] = seen.reshape(-1, 4)
    return rows[seen_area >= _LEAST_SEEN_SHARE * area]  # type: ignore[no-any-return]


def _unpainted(pixels: Array, box: Array) -> Array:
    (left, top), (right, bottom) = np.floor(box[0]).astype(int), np.ceil(box[1]).astype(int)
    is_bare = ~_is_paint(pixels[top:bottom, left:right])
    x, y = np.flatnonzero(is_bare.any(axis=0)), np.flatnonzero(is_bare.any(axis=1))
    if len(x) == 0:
        return np.zeros((2, 2))
    return box.clip((left + x[0], top + y[0]), (left + x[-1] + 1, top + y[-1] + 1))


def _is_paint(pixels: Array) -> Array:
    """Black, white or a pure colour: a mask, where a tint would let the pigs show through."""
    is_extreme: Array = (pixels == 0) | (pixels == 255)
    return is_extreme.all(axis=2) if pixels.ndim == 3 else is_extreme  # type: ignore[return-value]


def _refuse_comparing(function: Any, inputs: Iterable[object]) -> None:
    if function in _COMPARISONS:
        placements = filter(None, map(placement_of, inputs))
        if len({each.position for each in placements}) > 1:
            refuse_pixels("compares one frame with another")


def _is_picture(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.ndim in (2, 3) and value.size > 0


def _plain(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, FrameArray) else value


def _owner(array: Array) -> Array:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])
