"""Loading a model on the back end that was asked for, or on the fastest that is installed."""

from importlib.util import find_spec
from pathlib import Path

from loky import cpu_count

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import suggestion
from pigsim.edge.backends.network import Network

BACKENDS = ("auto", "openvino", "onnxruntime", "tensorrt")
ENGINE_SUFFIX = ".engine"

# Frames side by side use the cores better than threads within one frame, but each holds memory.
_MOST_LANES = 4


def load_network(model: AnyPath, backend: str = "auto", threads: int | None = None) -> Network:
    """Load an ONNX file or a TensorRT engine. `threads` limits the cores that it uses."""
    path = Path(model)
    if backend not in BACKENDS:
        raise InputError(f"unknown back end {backend!r}. {suggestion(backend, BACKENDS)}")
    if not path.is_file():
        raise InputError(f"{path}: no such model file.")
    if path.suffix.lower() in (".pt", ".pth"):
        raise InputError(f"{path} is a checkpoint. Make an ONNX file of it with `pigsim export`.")
    if is_engine(path) and backend not in ("auto", "tensorrt"):
        raise InputError(f"{path} is a TensorRT engine. Give {backend} the ONNX file.")
    if backend == "tensorrt" and not is_engine(path):
        raise InputError(f"{path}: build its engine first, with `pigsim export --format engine`.")
    if is_engine(path):
        from pigsim.edge.backends.tensor_rt import TensorRtNetwork

        return TensorRtNetwork(path)
    threads = threads or cpu_count()
    lanes = min(threads, _MOST_LANES)
    if backend == "openvino" or (backend == "auto" and find_spec("openvino")):
        from pigsim.edge.backends.open_vino import OpenVinoNetwork

        return OpenVinoNetwork(path, lanes, threads // lanes)
    from pigsim.edge.backends.onnx_runtime import OnnxRuntimeNetwork

    return OnnxRuntimeNetwork(path, lanes, threads // lanes)


def is_engine(model: AnyPath) -> bool:
    return Path(model).suffix.lower() == ENGINE_SUFFIX
