"""Calibrated int8, as QuantizeLinear and DequantizeLinear nodes around the convolutions."""

import logging
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper

from pigsim.detector.export.conv_inputs import ConvInputs, inputs_of
from pigsim.detector.export.graph import INPUT, as_input
from pigsim.detector.export.rounding import rounded
from pigsim.edge.picture import Image

# Imported after pigsim.edge, which turns ONNX Runtime's telemetry off.
from onnxruntime import quantization  # isort: skip

# Convolutions that give positions, scores or attention weights: cheap, and hurt by rounding.
_KEPT_IN_FLOAT = re.compile(r"/(offsets|weigh|rows|columns|spatial/cv1|dfl|cv[23]\.\d\.2)/")


def to_int8(model: onnx.ModelProto, pictures: Sequence[Image]) -> onnx.ModelProto:
    """Quantise for `pictures`, which are BGR at the input's size."""
    convolutions = [
        node
        for node in model.graph.node
        if node.op_type == "Conv" and not _KEPT_IN_FLOAT.search(node.name)
    ]
    seen, ranges = inputs_of(convolutions, model, pictures), {}
    for inputs in seen:
        low, high = map(np.float32, inputs.usual_range())
        ranges[inputs.node.input[0]] = [{"rmin": low, "rmax": high}]
    logging.disable(logging.WARNING)  # the quantiser gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch:
            source, result = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
            onnx.save(model, source)
            quantization.quantize_static(
                source,
                result,
                _Calibration(pictures[:1]),  # it asks for some, though every range is given
                nodes_to_quantize=[node.name for node in convolutions],
                op_types_to_quantize=["Conv"],
                per_channel=True,
                # Without VNNI, x86 sums two products in 16 bits, which 8-bit weights overflow.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                extra_options={
                    # Rounding only what enters a convolution lets its activation be fused to it.
                    "OpTypesToExcludeOutputQuantization": ["Conv"],
                    "QuantizeBias": False,
                    "TensorQuantOverrides": ranges,
                },
            )
            int8 = onnx.load(result)
    finally:
        logging.disable(logging.NOTSET)
    _round_again(model, int8, seen)
    return int8


def _round_again(model: onnx.ModelProto, int8: onnx.ModelProto, seen: Iterable[ConvInputs]) -> None:
    """Replace the weights of `int8`, which was made from `model`. Their scales stay."""
    floats, stored = ({each.name: each for each in m.graph.initializer} for m in (model, int8))
    for inputs in seen:
        name, groups = inputs.node.input[1], len(inputs.products)
        if name not in floats:  # PyTorch writes equal weights once, and copies them in the graph
            continue
        weights, scales = map(numpy_helper.to_array, (floats[name], stored[f"{name}_scale"]))
        in_steps = torch.tensor(weights.reshape(len(weights), -1) / scales.reshape(-1, 1))
        whole = rounded(in_steps.view(groups, -1, in_steps.shape[1]), inputs.products).numpy()
        values, target = whole.astype(np.int8).reshape(weights.shape), stored[f"{name}_quantized"]
        target.CopyFrom(numpy_helper.from_array(values, target.name))


class _Calibration:
    def __init__(self, pictures: Iterable[Image]) -> None:
        self._pictures = iter(pictures)

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        bgr = next(self._pictures, None)
        return None if bgr is None else {INPUT: as_input(bgr[None])}
