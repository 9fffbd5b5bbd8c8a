"""Building a TensorRT engine from an ONNX file, on the device that will run it."""

from pathlib import Path

import onnx
import tensorrt

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.edge.backends.choice import ENGINE_SUFFIX, is_engine, load_network
from pigsim.edge.backends.cuda_memory import require_gpu
from pigsim.edge.backends.engine_file import write_engine
from pigsim.edge.backends.half_precision import to_half_precision, without_quantisation
from pigsim.edge.backends.network import Network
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
    width, height = reference.fixed_size_px or reference.info.input_size_px
    if reference.info.kind == "detector":
        detector = Detector(onnx_path, "onnxruntime", classes=[0], input_size_px=input_size_px)
        width, height = detector.framing(frame_size_px, as_video=True).input_px
    model = to_half_precision(without_quantisation(onnx.load(Path(onnx_path))))
    require_gpu()
    plan = _plan(model.SerializeToString(), reference, (width, height), str(onnx_path))
    write_engine(out, reference.info.as_metadata(), plan)


def _plan(graph: bytes, reference: Network, size_px: Size, place: str) -> bytes:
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
    tensor, picture = network.get_input(0), (3, size_px[1], size_px[0])
    if -1 in tuple(tensor.shape):
        batches = [reference.fixed_batch or 1] * 3  # the least, the usual and the most
        if reference.info.kind == "reid" and not reference.fixed_batch:
            batches = [1, reference.largest_batch // 2, reference.largest_batch]
        profile = builder.create_optimization_profile()
        profile.set_shape(tensor.name, *((count, *picture) for count in batches))
        config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise InputError(f"{place}: TensorRT could not build an engine; its reason is above.")
    return bytes(memoryview(plan))
