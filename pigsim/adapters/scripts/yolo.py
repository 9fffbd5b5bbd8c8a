"""Ultralytics' models without weights: `predict` gives the clip's boxes as real `Results`.

`track` is Ultralytics' own. It adds its tracker as callbacks, which the predictor here calls.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from pigsim.adapters.scripts.ending import USE_VIDEO, refuse, refuse_pixels
from pigsim.adapters.scripts.pictures import GREY, Array, boxes_in, placement_of
from pigsim.adapters.scripts.playback import playing

_CPU = torch.device("cpu")
_DEFAULTS = {"conf": 0.25, "batch": 1, "mode": "predict"}
# The clip's boxes are what is left after suppression at Ultralytics' default threshold.
_SUPPRESSED_IOU = 0.7
_OTHER_TASKS = {"-seg": "segment", "-pose": "pose", "-obb": "obb", "-cls": "classify"}
_SPEED = {"preprocess": 1.0, "inference": 1.0, "postprocess": 1.0}


class _NoNetwork(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        known = playing().clip.names
        self.names = {each: known.get(each, f"class{each}") for each in range(max(known) + 1)}


class _ClipPredictor:
    """As much of Ultralytics' predictor as its trackers and solutions use."""

    device = _CPU

    def __init__(self, model: Any) -> None:
        self.callbacks, self._names = model.callbacks, model.model.names
        self.results: list[Any] = []
        self._options: str | None = None
        self.args: Any = None

    def configure(self, options: dict[str, Any]) -> None:
        from ultralytics.cfg import get_cfg

        # Checking the options takes about as long as tracking a frame.
        if (text := repr(options)) != self._options:
            self._options, self.args = text, get_cfg(overrides=options)
            classes, pig_class = self.args.classes, playing().clip.pig_class
            if classes is not None and pig_class not in np.atleast_1d(classes):
                refuse(
                    f"asks its model for the classes {classes}, and pigs are class {pig_class}",
                    "Add :pig_class=N and :person_class=N with your model's numbers, or "
                    ":pig_name=NAME if the script goes by names",
                )
            if self.args.mode == "track" and _uses_appearance(self.args.tracker):
                refuse_pixels(f"tracks by appearance, since {self.args.tracker} has with_reid")

    def run(self, source: Any, *, keeps_pictures: bool) -> Iterator[Any]:
        if isinstance(source, str | int | Path) or source is None:
            self.dataset, batches = _video(source, self.args)
        else:
            pictures = list(source) if isinstance(source, list | tuple) else [source]
            paths = [f"image{number}.jpg" for number in range(len(pictures))]
            self.dataset = SimpleNamespace(mode="image", bs=len(pictures))
            batches = iter([(paths, pictures, [""] * len(pictures))])
        self._call("on_predict_start")
        for self.batch in batches:
            self._call("on_predict_batch_start")
            self.results = list(map(self._result, *self.batch[:2]))
            self._call("on_predict_postprocess_end")
            self._call("on_predict_batch_end")
            for result in self.results:
                if not keeps_pictures and self.dataset.mode == "video":
                    result.orig_img = _shared_blank(result.orig_img.shape)
                yield result
        self._call("on_predict_end")

    def _call(self, event: str) -> None:
        for callback in self.callbacks.get(event, ()):
            callback(self)

    def _result(self, path: str, picture: Any) -> Any:
        from ultralytics.engine.results import Results

        if (placement := placement_of(picture)) is not None:
            rows = self._chosen(boxes_in(picture, placement, playing().rows(placement.position)))
        elif not playing().frames_read or (isinstance(picture, np.ndarray) and not picture.any()):
            # A dummy, to warm the model up.
            rows = np.empty((0, 6), np.float32)
            picture = picture if isinstance(picture, np.ndarray) else _shared_blank((640, 640, 3))
        else:
            refuse(
                f"gives its model a picture ({type(picture).__name__}) in which pigsim cannot "
                "place the pigs",
                "A frame may be copied, sliced, masked, resized, padded, flipped, turned by right "
                f"angles, filtered and recoloured with numpy and OpenCV. {USE_VIDEO}",
            )
        return Results(picture, path, self._names, torch.from_numpy(rows), speed=dict(_SPEED))

    def _chosen(self, rows: Array) -> Array:
        args = self.args
        rows = rows[rows[:, 4] > (_DEFAULTS["conf"] if args.conf is None else args.conf)]
        if args.classes is not None:
            rows = rows[(rows[:, 5:] == np.atleast_1d(args.classes)).any(axis=1)]
        if args.iou < _SUPPRESSED_IOU:
            from torchvision.ops import batched_nms

            table = torch.from_numpy(rows)
            groups = table[:, 5] * (not args.agnostic_nms)
            rows = rows[batched_nms(table[:, :4], table[:, 4], groups, args.iou).numpy()]
        return rows[: args.max_det]


def stand_in(module: ModuleType) -> None:
    from ultralytics.engine.model import Model
    from ultralytics.trackers import track
    from ultralytics.trackers.utils.gmc import GMC
    from ultralytics.utils.ops import Profile
    from ultralytics.utils.plotting import Annotator

    Model._load = Model._new = _load
    Model.predict = _predict
    Model._apply = Model.fuse = Model.load = lambda model, *arguments, **options: model
    Model.info = lambda model, *arguments, **options: None
    Model.export = lambda model, *arguments, **options: model.ckpt_path
    Model.device = _CPU
    # Timing a GPU would wait for one that need not be there.
    start_profile = Profile.__init__
    Profile.__init__ = lambda profile, t=0.0, device=None: start_profile(profile, t)
    # Blank frames show no motion of the camera, and looking for some would take most of the time.
    GMC.apply = lambda compensation, *arguments, **options: np.eye(2, 3)
    # Nobody sees the labels, and laying them out takes a fifth as long as tracking.
    Annotator.box_label = lambda annotator, *arguments, **options: None
    Annotator.show = lambda annotator, *arguments, **options: None
    # It searches all of Ultralytics' folder for its own files.
    track.check_yaml = cache(track.check_yaml)


def _load(model: Any, weights: object, task: str | None = None, **options: Any) -> None:
    named = (each for mark, each in _OTHER_TASKS.items() if Path(str(weights)).stem.endswith(mark))
    if (task := task or next(named, "detect")) != "detect":
        refuse(f"loads a model for the task {task}", f"Only boxes are simulated. {USE_VIDEO}")
    model.model, model.task, model.overrides["task"] = _NoNetwork(), task, task
    model.model_name = model.ckpt_path = str(weights)


def _predict(model: Any, source: Any = None, stream: bool = False, **options: Any) -> Any:
    if model.predictor is None:
        model.predictor = _ClipPredictor(model)
    options.pop("predictor", None)
    model.predictor.configure({**model.overrides, **_DEFAULTS, **options})
    results = model.predictor.run(source, keeps_pictures=stream)
    return results if stream else list(results)


def _video(source: object, args: Any) -> tuple[Any, Iterator[Any]]:
    """The clip, whatever video or camera is named, as Ultralytics' own loader steps through it."""
    from ultralytics.data.loaders import LoadImagesAndVideos
    from ultralytics.data.utils import IMG_FORMATS

    if Path(str(source)).suffix[1:].lower() in IMG_FORMATS:
        dataset = SimpleNamespace(mode="image", bs=1)
        return dataset, iter([([str(source)], [str(source)], [""])])
    dataset = LoadImagesAndVideos(playing().video, batch=args.batch, vid_stride=args.vid_stride)
    return dataset, iter(dataset)


@cache
def _uses_appearance(tracker: str) -> bool:
    from ultralytics.trackers import track
    from ultralytics.utils import YAML

    return bool(YAML.load(track.check_yaml(tracker)).get("with_reid"))


@cache
def _shared_blank(shape: tuple[int, ...]) -> Array:
    """A list of a whole video's results would otherwise hold gigabytes of grey."""
    return np.full(shape, GREY, np.uint8)
