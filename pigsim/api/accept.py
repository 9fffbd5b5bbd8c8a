"""`pigsim.accept`: whether a device's fast back end counts as the reference does."""

from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from pigsim.api.count import count
from pigsim.api.profile import profile
from pigsim.api.simulate import simulate
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec, Line
from pigsim.counting.io.box_files import DETECTIONS_FILE, read_boxes
from pigsim.edge.backends.choice import ENGINE_SUFFIX
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.settings import VideoSettings
from pigsim.harness.scoring.agreement import agreement
from pigsim.harness.scoring.device import Acceptance
from pigsim.inputs.opening import opened
from pigsim.inputs.sources import SEQUENCE_VIDEO, NamedStream, resolve_pictures
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

DEFAULT_SCENARIO = "paper/1"


def accept(
    video: VideoSettings | None = None,
    *,
    source: AnyPath | None = None,
    line: Line | None = None,
    engine: AnyPath | None = None,
    on_step: Callable[[str], None] = lambda step: None,
    force: bool = False,
) -> Acceptance:
    """Compare a back end's boxes and counts with ONNX Runtime's, and profile it.

    `video.model` is an ONNX file. If the back end is TensorRT, as `auto` is where that is
    installed, an engine is built first and kept as `engine`, by default in the current folder.
    `source` is a video of your own, with its `line`, to use in place of a rendered one.
    """
    if source is not None and isinstance(resolve_pictures(source), NamedStream):
        raise InputError("both back ends must see the same frames. Give a recording of the camera.")
    video = replace(video or VideoSettings(), crop=False)
    reference = replace(video, backend="onnxruntime")
    model = reference.detector.path
    uses_gpu = video.backend == "tensorrt" or (video.backend == "auto" and find_spec("tensorrt"))
    if engine is not None and not uses_gpu:
        raise InputError("--engine is for TensorRT, which is not the back end here. Remove it.")
    engine = engine or Path(model).stem + ENGINE_SUFFIX
    check_outputs(
        [*(resolve_pictures(source).files if source else ()), model],
        kinds.ENGINE.at(engine if uses_gpu else None),
        force=force,
    )
    with TemporaryDirectory(prefix="pigsim-") as temporary:
        folder, true_counts = Path(temporary), None
        if source is None:
            on_step("Rendering a clip")
            truth = simulate(DEFAULT_SCENARIO, out=folder, video=True).truth
            source, true_counts = folder / SEQUENCE_VIDEO, (truth.forward, truth.backward)
        on_step("Counting with ONNX Runtime")
        expected = count(
            source, line, video=reference, outputs=Outputs(detections=folder / "expected")
        )
        if uses_gpu:
            from pigsim.edge.backends.engine_building import build_engine

            on_step("Building the engine, which takes some minutes")
            with opened(resolve_pictures(source), video, GateSpec()) as (pictures, _):
                shown_px = pictures.shown_size_px(pictures.first)
            build_engine(model, engine, shown_px, video.input_size_px)
            video = replace(video, model=engine, input_size_px=None)
        on_step(f"Counting with {video.detector.network.description}")
        found = count(source, line, video=video, outputs=Outputs(detections=folder / "found"))
        boxes = [
            read_boxes(folder / name / DETECTIONS_FILE, found.gate.fps, found.frames)
            for name in ("expected", "found")
        ]
        on_step("Profiling")
        return Acceptance(
            str(engine) if uses_gpu else None,
            agreement(*boxes),
            (found.forward, found.backward),
            (expected.forward, expected.backward),
            true_counts,
            profile(source, line, video=video, runs=1),
        )
