"""Calibrated int8, as QuantizeLinear and DequantizeLinear nodes around the convolutions."""

import logging
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from pigsim.detector.export.graph import INPUT, as_input
from pigsim.edge.picture import Image

# Imported after pigsim.edge, which turns ONNX Runtime's telemetry off.
from onnxruntime import quantization  # isort: skip

# Convolutions that give positions, scores or attention weights: cheap, and hurt by rounding.
_KEPT_IN_FLOAT = re.compile(r"/(offsets|weigh|rows|columns|spatial/cv1|dfl|cv[23]\.\d\.2)/")


def to_int8(model: onnx.ModelProto, pictures: Iterable[Image]) -> onnx.ModelProto:
    """Quantise with the widest ranges that `pictures`, BGR at the input's size, bring about."""
    convolutions = [
        node.name
        for node in model.graph.node
        if node.op_type == "Conv" and not _KEPT_IN_FLOAT.search(node.name)
    ]
    logging.disable(logging.WARNING)  # the quantiser gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch:
            source, result = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
            onnx.save(model, source)
            quantization.quantize_static(
                source,
                result,
                _Calibration(pictures),
                nodes_to_quantize=convolutions,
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
                },
            )
            return onnx.load(result)
    finally:
        logging.disable(logging.NOTSET)


class _Calibration:
    def __init__(self, pictures: Iterable[Image]) -> None:
        self._pictures = iter(pictures)

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        bgr = next(self._pictures, None)
        return None if bgr is None else {INPUT: as_input(bgr[None])}
