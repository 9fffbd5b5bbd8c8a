"""TensorRT on an NVIDIA GPU, through the calls that versions 10.3 and 11 share."""

from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import tensorrt

from pigsim.counting.errors import InputError
from pigsim.edge.backends.cuda_memory import Buffer, Stream, require_gpu
from pigsim.edge.backends.engine_file import read_engine
from pigsim.edge.backends.network import Batch, Network, Output, fill_input
from pigsim.edge.model_info import FIRST_OUTPUT, ModelInfo

# TensorRT keeps the first logger that it is given for the life of the process.
LOGGER = tensorrt.Logger(tensorrt.Logger.ERROR)


class TensorRtNetwork(Network):
    # While the GPU runs one frame, the CPU prepares the next and decodes the last one's boxes.
    # From TensorRT 10.3, their contexts may share one optimisation profile.
    lanes = 2

    def __init__(self, path: Path) -> None:
        metadata, plan = read_engine(path)
        self._note_metadata(metadata, str(path))
        require_gpu()
        tensorrt.init_libnvinfer_plugins(LOGGER, "")
        self._runtime = tensorrt.Runtime(LOGGER)
        self._engine = engine = self._runtime.deserialize_cuda_engine(plan)
        if engine is None:
            raise InputError(
                f"{path}: TensorRT {tensorrt.__version__} cannot load this engine. An engine runs "
                "only on the GPU and TensorRT version that built it: build it again here."
            )
        names = [engine.get_tensor_name(number) for number in range(engine.num_io_tensors)]
        inputs = [n for n in names if engine.get_tensor_mode(n) == tensorrt.TensorIOMode.INPUT]
        outputs = _wanted_first([name for name in names if name not in inputs], str(path))
        shapes = [tuple(engine.get_tensor_shape(name)) for name in inputs]
        self._note_input(shapes, str(path))
        shape = shapes[0]
        if -1 in shape:
            # Run at the size that the engine was tuned for: it refuses any outside its profile.
            _, (_, _, height, width), (count, *_) = engine.get_tensor_profile_shape(inputs[0], 0)
            self.fixed_size_px = (width, height)
            shape = (count, 3, height, width)
        self.largest_batch = shape[0]
        self.description = f"TensorRT {tensorrt.__version__} (GPU)"
        self._idle: SimpleQueue[_Lane] = SimpleQueue()
        for _ in range(self.lanes):
            self._idle.put(_Lane(engine, inputs[0], shape, outputs, str(path)))

    def run(self, batch: Batch) -> Output:
        lane = self._idle.get()
        try:
            return lane.run(batch, self.info)
        finally:
            self._idle.put(lane)


def _wanted_first(outputs: list[str], place: str) -> list[str]:
    """An engine need not keep the order of its ONNX file's outputs."""
    if len(outputs) > 1 and FIRST_OUTPUT not in outputs:
        raise InputError(
            f"{place}: none of the engine's outputs is called {FIRST_OUTPUT}. "
            "Build it with `pigsim export --format engine`."
        )
    return sorted(outputs, key=lambda name: name != FIRST_OUTPUT)


class _Lane:
    """An execution context with its own stream and buffers."""

    def __init__(
        self, engine: Any, input_name: str, shape: tuple[int, ...], outputs: list[str], place: str
    ) -> None:
        self._place, self._input, self._output = place, input_name, outputs[0]
        self._context = engine.create_execution_context()
        self._require(self._context is not None, "make room on the GPU for")
        self._require(self._context.set_input_shape(input_name, shape), "set the input size of")
        self._stream = Stream()
        self._buffers = {}
        for name in (input_name, *outputs):
            largest = tuple(self._context.get_tensor_shape(name))
            self._require(-1 not in largest, "tell the output size of")
            self._buffers[name] = Buffer(largest, tensorrt.nptype(engine.get_tensor_dtype(name)))
            self._context.set_tensor_address(name, self._buffers[name].device)

    def run(self, batch: Batch, info: ModelInfo) -> Output:
        count, height, width, _ = batch.shape
        shape = (count, 3, height, width)
        self._require(self._context.set_input_shape(self._input, shape), "set the input size of")
        source, target = self._buffers[self._input], self._buffers[self._output]
        tensor = source.view(shape)
        output = target.view(tuple(self._context.get_tensor_shape(self._output)))
        fill_input(tensor, batch, info)
        self._stream.upload(source, tensor.nbytes)
        self._require(self._context.execute_async_v3(self._stream.handle), "run")
        self._stream.download(target, output.nbytes)
        self._stream.wait()
        return np.array(output, np.float32)

    def _require(self, succeeded: bool, action: str) -> None:
        if not succeeded:
            raise InputError(f"{self._place}: TensorRT could not {action} this engine.")
