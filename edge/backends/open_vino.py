"""OpenVINO on the CPU."""

import ctypes
import hashlib
import io
import json
import platform
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from pigsim.counting.cache_folder import cached, keep
from pigsim.counting.files import reading
from pigsim.edge.backends.network import Batch, Network, Output, explained, is_light

# Importing openvino reports to Google Analytics, unless this module cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino.preprocess import ColorFormat, PrePostProcessor  # noqa: E402

_PROCESSOR_PROPERTIES = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")


class OpenVinoNetwork(Network):
    def __init__(self, path: Path, lanes: int, threads_per_lane: int) -> None:
        self._place = str(path)
        self._core = openvino.Core()
        # The graph is read again for each compilation, since holding it would take 40 MB or more.
        self._path = path
        self.lanes = lanes
        self._options = {
            "NUM_STREAMS": lanes,
            "INFERENCE_NUM_THREADS": lanes * threads_per_lane,
            "ENABLE_CPU_PINNING": False,
        }
        arithmetic = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
        self.description = f"OpenVINO {openvino.__version__.partition('-')[0]} (CPU, {arithmetic})"
        processor = [self._core.get_property("CPU", name) for name in _PROCESSOR_PROPERTIES]
        with reading(path):
            sources = hashlib.sha256(path.read_bytes() + Path(__file__).read_bytes()).hexdigest()
        self._identity = f"{sources} {openvino.__version__} {processor} {self._options}"
        metadata, shapes = self._metadata_and_input_shapes()
        self._note_metadata(metadata, self._place)
        self._note_input(shapes, self._place)
        # A graph compiled for one shape runs faster. The key None serves every other shape.
        self._idle_requests: dict[tuple[int, ...] | None, SimpleQueue[Any]] = {}
        self._compiling = threading.RLock()
        self._checked_sizes: set[tuple[int, ...]] = set()

    def expect(self, shape: tuple[int, ...]) -> None:
        if shape not in self._idle_requests:
            self._idle_requests[shape] = self._requests_for(shape)

    def run(self, batch: Batch) -> Output:
        idle = self._idle_requests.get(batch.shape) or self._requests_for_any_shape(batch.shape)
        request = idle.get()
        try:
            request.set_input_tensor(openvino.Tensor(batch, shared_memory=True))
            with explained(self._place, "OpenVINO", "run this model"):
                request.infer(share_outputs=True)
            return np.array(request.get_output_tensor(0).data, np.float32)
        finally:
            idle.put(request)

    def _metadata_and_input_shapes(self) -> Any:
        """Cached, so that a run whose networks are all compiled never reads the graph."""
        key = f"{self._identity} description"
        if not (description := cached("networks", key)):
            with explained(self._place, "OpenVINO"):
                model = self._core.read_model(self._path)
                shapes = [
                    [side.get_length() if side.is_static else None for side in port.partial_shape]
                    for port in model.inputs
                ]
                description = json.dumps([_metadata(model), shapes]).encode()
            keep("networks", key, description)
        return json.loads(description)

    def _requests_for_any_shape(self, shape: tuple[int, ...]) -> SimpleQueue[Any]:
        with self._compiling:
            # A graph for any shape runs unchecked in 2026.5, even where its layers do not fit.
            if shape[1:] not in self._checked_sizes:
                if not cached("networks", key := f"{self._identity} fits {shape[1:]}"):
                    self._model(shape)
                    keep("networks", key, b"yes")
                self._checked_sizes.add(shape[1:])
            if None not in self._idle_requests:
                self._idle_requests[None] = self._requests_for(None)
            return self._idle_requests[None]

    def _requests_for(self, shape: tuple[int, ...] | None) -> SimpleQueue[Any]:
        _return_freed_memory()
        if is_light(self._path):
            # Even a fresh one is imported: it then holds far less memory than as it was compiled.
            compiled = self._core.import_model(self._exported(shape), "CPU", self._options)
        else:
            compiled = self._compiled(shape)
        idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self.lanes):
            idle.put(compiled.create_infer_request())
        _return_freed_memory()
        return idle

    def _exported(self, shape: tuple[int, ...] | None) -> bytes:
        key = f"{self._identity} {shape}"
        if not (blob := cached("networks", key)):
            with self._compiling:  # two at once would hold two graphs
                self._compiled(shape).export_model(stream := io.BytesIO())
                keep("networks", key, blob := stream.getvalue())
                _return_freed_memory()
        return blob

    def _model(self, shape: tuple[int, ...] | None) -> Any:
        with explained(self._place, "OpenVINO"):
            model = self._core.read_model(self._path)
        if shape is not None:
            count, height, width, _ = shape
            with explained(self._place, "OpenVINO", "run this model"):
                model.reshape([count, 3, height, width])
        return model

    def _compiled(self, shape: tuple[int, ...] | None) -> Any:
        model = self._model(shape)
        with explained(self._place, "OpenVINO"):
            steps = PrePostProcessor(model)
            tensor = steps.input().tensor()
            tensor.set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
            tensor.set_color_format(ColorFormat.BGR)
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            convert = steps.input().preprocess().convert_color(ColorFormat.RGB)
            convert.convert_element_type(openvino.Type.f32).scale(self.info.pixel_divisor)
            return self._core.compile_model(steps.build(), "CPU", self._options)


def _return_freed_memory() -> None:
    """Reading and compiling a graph frees tens of megabytes, which glibc would keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _metadata(model: Any) -> dict[str, str]:
    if not model.has_rt_info("framework"):
        return {}
    return {key: str(value) for key, value in model.get_rt_info("framework").value.items()}
