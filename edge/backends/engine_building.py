"""Building a TensorRT engine from an ONNX file, on the device that will run it."""

from pathlib import Path

import onnx
import onnxslim
import tensorrt

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.edge.backends.choice import ENGINE_SUFFIX, is_engine, load_network
from pigsim.edge.backends.cuda_memory import require_gpu
from pigsim.edge.backends.engine_file import write_engine
from pigsim.edge.backends.half_precision import to_half_precision, without_quantisation
from pigsim.edge.backends.tensor_rt import LOGGER
from pigsim.edge.detector import Detector
from pigsim.edge.picture import Size

_WORKSPACE_BYTES = 1 << 30


def build_engine(
    onnx_path: AnyPath,
    out: AnyPath,
    frame_size_px: Size = (1920, 1080),
    input_size_px: Size | None = None,
) -> None:
    """Write an FP16 engine for this GPU and TensorRT version. It takes some minutes.

    A detector's engine has one input size: the one at which ONNX Runtime would see video of
    `frame_size_px`, given the same `input_size_px`.
    """
    if not is_engine(out):
        raise InputError(f"{out}: an engine's name must end in {ENGINE_SUFFIX}.")
    reference = load_network(onnx_path, "onnxruntime", threads=1)
    size_px, batch = reference.fixed_size_px or reference.info.input_size_px, reference.fixed_batch
    if reference.info.kind == "detector":
        detector = Detector(onnx_path, "onnxruntime", classes=[0], input_size_px=input_size_px)
        size_px, batch = detector.framing(frame_size_px, as_video=True).input_px, batch or 1
    require_gpu()
    model = engine_graph(onnx.load(Path(onnx_path)), size_px, batch)
    plan = _plan(model.SerializeToString(), reference.largest_batch, str(onnx_path))
    write_engine(out, reference.info.as_metadata(), plan)


def engine_graph(model: onnx.ModelProto, size_px: Size, batch: int | None) -> onnx.ModelProto:
    """The model's first output, in float16, for one size. A `batch` of None stays free.

    The size is fixed first, which folds away the arithmetic on shapes: TensorRT 10.3 does not take
    a float16 shape tensor.
    """
    del model.graph.output[1:]
    model = without_quantisation(model)
    sides = model.graph.input[0].type.tensor_type.shape.dim
    for side, length in zip(sides, (batch, 3, size_px[1], size_px[0]), strict=True):
        if length:
            side.dim_value = length
    return to_half_precision(onnxslim.slim(model))


def _plan(graph: bytes, largest_batch: int, place: str) -> bytes:
    builder = tensorrt.Builder(LOGGER)
    # TensorRT 11 has no FP16 flag. In a strongly typed network, both take the graph's own types.
    strongly_typed = 1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
    network = builder.create_network(strongly_typed)
    parser = tensorrt.OnnxParser(network, LOGGER)
    if not parser.parse(graph):
        causes = "; ".join(parser.get_error(number).desc() for number in range(parser.num_errors))
        raise InputError(f"{place}: TensorRT cannot read this model: {causes}")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(tensorrt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    tensor = network.get_input(0)
    batch, *picture = tensor.shape
    if batch == -1:
        batches = 1, largest_batch // 2, largest_batch  # the least, the usual and the most
        profile = builder.create_optimization_profile()
        profile.set_shape(tensor.name, *((count, *picture) for count in batches))
        config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise InputError(f"{place}: TensorRT could not build an engine; its reason is above.")
    return bytes(memoryview(plan))
