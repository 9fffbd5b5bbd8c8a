"""`pigsim.export`. Building an engine imports no torch, since devices have none."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import suggestion
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

if TYPE_CHECKING:
    from pigsim.detector.export.export import Export

FORMATS = ("onnx", "engine")


@dataclass(frozen=True)
class BuiltEngine:
    path: Path

    def as_json(self) -> dict[str, Any]:
        return {"path": str(self.path), "written": True, "precision": "float16"}


def export(
    model: AnyPath | None = None,
    out: AnyPath | None = None,
    *,
    file_format: str | None = None,
    precision: str | None = None,
    data: AnyPath | None = None,
    input_size_px: tuple[int, int] | None = None,
    photo_side_px: int | None = None,
    frame_size_px: tuple[int, int] | None = None,
    force: bool = False,
) -> "Export | BuiltEngine":
    """Turn a checkpoint into ONNX, or an ONNX file into a TensorRT engine for this device.

    Args:
        model: default: the bundled detector.
        out: default: beside `model`, or in the working folder for the bundled one.
        file_format: `onnx` or `engine`. Default: by the suffix of `out`, or else `onnx`.
        precision: for ONNX: float32 (the default), float16 or int8. An engine is float16.
        data: pictures to calibrate int8 on, and to check the ONNX file on.
        input_size_px: the size at which a detector sees video. Default: its trained size.
        photo_side_px: the longer side at which an ONNX detector sees photos.
        frame_size_px: the size of the video that an engine will see. Default: 1920x1080.
        force: let `out` replace a file that pigsim did not export.
    """
    names_engine = out is not None and Path(out).suffix.lower() == ".engine"
    file_format = file_format or ("engine" if names_engine else "onnx")
    if file_format not in FORMATS:
        raise InputError(f"unknown format {file_format!r}. {suggestion(file_format, FORMATS)}")
    model = None if model == "bundled" else model
    if out is None:
        out = Path(model or "yolo-pig").with_suffix(f".{file_format}")
        if out.exists():
            raise InputError(f"{out} exists. To replace it, name it with --out.")
    kind = kinds.ENGINE if file_format == "engine" else kinds.ONNX_MODEL
    check_outputs([model, data], kind.at(out), force=force)
    if file_format == "engine":
        if precision not in (None, "float16") or data or photo_side_px:
            raise InputError("an engine is float16, and takes no --data or --photo-side.")
        from pigsim.edge.backends.engine_building import build_engine
        from pigsim.edge.model_info import BUNDLED_DETECTOR

        build_engine(model or BUNDLED_DETECTOR, out, frame_size_px or (1920, 1080), input_size_px)
        return BuiltEngine(Path(out))
    if frame_size_px:
        raise InputError("--size is for engines. An ONNX detector takes video of any size.")
    if model is not None and Path(model).suffix.lower() == ".onnx":
        raise InputError(f"{model} is ONNX already. Give its checkpoint, or --format engine.")
    from pigsim.detector.export.export import export as export_onnx

    return export_onnx(
        model or "bundled",
        out,
        precision or "float32",
        data=data,
        size_px=input_size_px,
        photo_side_px=photo_side_px,
    )
