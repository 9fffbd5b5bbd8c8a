"""A detector: pictures in, boxes out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.io.sequence_info import Region
from pigsim.counting.settings import suggestion
from pigsim.counting.tables import Floats, Ints
from pigsim.edge.backends.choice import load_network
from pigsim.edge.backends.network import Output
from pigsim.edge.framing import WHOLE, Framing
from pigsim.edge.merging import halves, merged
from pigsim.edge.model_info import BUNDLED_DETECTOR, MAX_INPUT_SIDE_PX
from pigsim.edge.picture import Image, Picture, Size

# Trackers use weak boxes to carry a track on. Weaker ones still help to rank a photo's boxes.
VIDEO_MIN_SCORE, PHOTO_MIN_SCORE = 0.1, 0.01

_LEAST_SIDE_PX = 1.0


class Boxes(NamedTuple):
    """One picture's boxes, best first."""

    xyxy_px: Floats  # (N, 4) left, top, right, bottom
    score: Floats  # (N,)


class Detector:
    """One of our models, or an Ultralytics export, on the fastest back end that can run it.

    Args:
        model: an ONNX file or TensorRT engine. Default: the bundled detector.
        backend: auto, openvino, onnxruntime or tensorrt.
        classes: the names or numbers of the classes that count as pigs. Needed for a model with
            several classes, unless one is called pig.
        input_size_px: (width, height) to fit pictures into, in place of the model's own choice.
            Larger finds smaller pigs, and is slower.
        min_score: boxes below it are left out. Default: 0.1 for video and 0.01 for photos.
        threads: the cores to use. Default: all.
    """

    def __init__(
        self,
        model: AnyPath | None = None,
        backend: str = "auto",
        *,
        classes: Sequence[str | int] = (),
        input_size_px: Size | None = None,
        min_score: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.path = model or BUNDLED_DETECTOR
        self.network = load_network(self.path, backend, threads)
        self.info = self.network.info
        if self.info.kind != "detector":
            raise InputError(f"{self.path} is a re-identification model, not a detector.")
        if min_score is not None and not 0 < min_score < 1:
            raise InputError(f"minimum score {min_score:g}: must be between 0 and 1.")
        self._min_score = min_score
        self._classes = self._chosen(classes)
        self._input_size_px = self._checked(input_size_px)

    def detect(self, bgr: Image, *, as_video: bool = False) -> Boxes:
        """The pigs in a photo (height, width, 3), or in a frame at video's smaller input."""
        if bgr.dtype != np.uint8 or bgr.ndim != 3 or bgr.shape[2] != 3 or not bgr.size:
            raise InputError("a picture must be uint8 in the shape (height, width, 3).")
        picture = Picture(0, 0.0, bgr)
        framing = self.framing(picture.size_px, as_video=as_video)
        output = self.infer(framing.input_of(picture, self.info.padding_grey))
        return self.boxes(output, framing, picture.size_px, as_video=as_video)

    def framing(
        self, size_px: Size, region: Region = WHOLE, *, as_video: bool, zoom: float = 1.0
    ) -> Framing:
        """How pictures of this size are shown to the network."""
        info, (width, height) = self.info, size_px
        if self.network.fixed_size_px:
            return Framing.filling(size_px, self.network.fixed_size_px, region)
        if self._input_size_px:
            scale = min(self._input_size_px[0] / width, self._input_size_px[1] / height)
        elif as_video:
            # The longer sides match, so an upright or 4:3 picture loses no detail.
            scale = max(info.input_size_px) / max(size_px)
        else:
            scale = info.photo_side_px / max(size_px)
        return Framing.at_scale(size_px, zoom * scale, info.stride, region)

    @property
    def chooses_size(self) -> bool:
        """Whether neither the graph nor the user has fixed the input's size."""
        return not (self.network.fixed_size_px or self._input_size_px)

    def min_score(self, *, as_video: bool) -> float:
        return self._min_score or (VIDEO_MIN_SCORE if as_video else PHOTO_MIN_SCORE)

    def expect(self, input_sizes_px: Sequence[Size]) -> None:
        """Get ready for many inputs of these sizes."""
        count = self.network.fixed_batch or 1
        shapes = [(count, height, width, 3) for width, height in input_sizes_px]
        with ThreadPoolExecutor() as threads:
            compiled = threads.map(self.network.expect, shapes)
            # These compile too, and a camera's first frame would wait for them.
            halves(merged(np.empty((0, 4)), np.empty(0)).xyxy_px)
            list(compiled)

    def infer(self, image: Image) -> Output:
        """The network's output for one input."""
        batch = np.repeat(image[None], self.network.fixed_batch or 1, axis=0)
        return np.asarray(self.network.run(batch)[0])

    def boxes(self, output: Output, framing: Framing, size_px: Size, *, as_video: bool) -> Boxes:
        """The boxes in an output, in the pixels of a picture of `size_px`."""
        xyxy, score = self._candidates(output, self.min_score(as_video=as_video))
        pigs = merged(xyxy, score)
        xyxy = framing.to_picture(pigs.xyxy_px, size_px)
        kept = (xyxy[:, 2:] - xyxy[:, :2]).min(axis=1) >= _LEAST_SIDE_PX
        if as_video:
            kept &= ~halves(pigs.xyxy_px)
        return Boxes(xyxy[kept], score[pigs.best_row[kept]])

    def _candidates(self, output: Output, min_score: float) -> Boxes:
        """The boxes in the input's pixels and in any order, before duplicates are merged."""
        is_final = self.info.boxes == "final"
        least_shape = (0, 6) if is_final else (4 + len(self.info.classes), 0)
        if output.ndim != 2 or (np.array(output.shape) < least_shape).any():
            raise InputError(f"{self.path}: an output of shape {output.shape} holds no YOLO boxes.")
        if is_final:
            rows = output[(output[:, 4] >= min_score) & np.isin(output[:, 5], self._classes)]
            xyxy, score = rows[:, :4].astype(np.float64), rows[:, 4]
        else:
            best = output[4 + self._classes].max(axis=0)
            strong = np.flatnonzero(best >= min_score)
            xyxy, score = output[:4, strong].T.astype(np.float64), best[strong]
            xyxy[:, :2] -= xyxy[:, 2:] / 2
            xyxy[:, 2:] += xyxy[:, :2]
        finite = np.isfinite(xyxy).all(axis=1)
        return Boxes(xyxy[finite], score[finite].astype(np.float64))

    def _chosen(self, classes: Sequence[str | int]) -> Ints:
        names = [name.lower() for name in self.info.classes]
        if not classes:
            classes = [0] if len(names) == 1 else [n for n in ("pig", "pigs") if n in names]
        if not classes:
            raise InputError(
                f"{self.path} has {len(names)} classes and none is called pig. "
                f"Name those to count with --classes: {', '.join(self.info.classes)}."
            )
        chosen = []
        for wanted in (str(each).strip().lower() for each in classes):
            if wanted in names:
                chosen.append(names.index(wanted))
            elif wanted.isdecimal() and int(wanted) < len(names):
                chosen.append(int(wanted))
            else:
                raise InputError(
                    f"{self.path} has no class {wanted!r}. {suggestion(wanted, names)}"
                )
        return np.array(chosen, np.int64)

    def _checked(self, size_px: Size | None) -> Size | None:
        fixed = self.network.fixed_size_px
        if size_px and fixed and size_px != fixed:
            raise InputError(
                f"{self.path} takes only {fixed[0]}x{fixed[1]}. Export it again for another size."
            )
        if size_px and not all(self.info.stride <= side <= MAX_INPUT_SIDE_PX for side in size_px):
            raise InputError(
                f"input size {size_px[0]}x{size_px[1]}: each side must be "
                f"{self.info.stride} to {MAX_INPUT_SIDE_PX} pixels."
            )
        return size_px
