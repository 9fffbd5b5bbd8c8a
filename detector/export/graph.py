"""Traces a network into an ONNX graph."""

import io
import warnings

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from ultralytics.nn.tasks import DetectionModel

from pigsim.detector.networks.detectors import fused
from pigsim.edge.model_info import FIRST_OUTPUT

# From opset 20, TensorRT reads DySample's bilinear GridSample as nearest, and says nothing.
OPSET = 17
INPUT = "images"


def detector_graph(network: DetectionModel) -> onnx.ModelProto:
    """The fused detector, for one picture of any height and width that its stride divides."""
    network = fused(network)
    network.model[-1].export = network.model[-1].dynamic = True
    example = torch.zeros(1, 3, 64, 96)  # a larger one gives the same graph, more slowly
    return _traced(network, example, {2: "height", 3: "width"}, {2: "anchors"})


def reid_graph(network: nn.Module, size_px: tuple[int, int]) -> onnx.ModelProto:
    """The re-identification network, for any number of crops of one size."""
    example = torch.zeros(2, 3, size_px[1], size_px[0])
    return _traced(network.eval(), example, {0: "crops"}, {0: "crops"})


def as_input(bgr: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Pictures (N, H, W, 3) as every network takes them: (N, 3, H, W), RGB, from 0 to 1."""
    return np.ascontiguousarray(bgr[..., ::-1].transpose(0, 3, 1, 2), np.float32) / np.float32(255)


def _traced(
    network: nn.Module, example: Tensor, free_input: dict[int, str], free_output: dict[int, str]
) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns of itself and of every shape that it reads, but the newer one
        # cannot write opset 17. What it makes is compared with PyTorch at two sizes afterwards.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=[INPUT],
            output_names=[FIRST_OUTPUT],
            dynamic_axes={INPUT: free_input, FIRST_OUTPUT: free_output},
            opset_version=OPSET,
            dynamo=False,
        )
    # Not simplified: every back end does that itself, once it knows the input's size.
    return onnx.load_from_string(file.getvalue())
