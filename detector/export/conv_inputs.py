"""What enters each convolution of a graph, summed up over some pictures."""

from collections.abc import Iterable, Sequence

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from pigsim.detector.export.graph import INPUT, as_input
from pigsim.edge.picture import Image

# Imported after pigsim.edge, which turns ONNX Runtime's telemetry off.
import onnxruntime  # isort: skip

_STRAY_SHARE = 1e-5  # of the values at each end, which would stretch a range for all the others
_EXTREMES_KEPT = 64  # of each picture, at each end
_PLACES_A_PICTURE = 500


class ConvInputs:
    def __init__(self, node: onnx.NodeProto) -> None:
        self.node = node
        self.products = torch.zeros(())  # (groups, inputs, inputs), of each two under a filter
        self._extremes: list[float] = []  # small tensors would pin the large ones' memory
        self._values = 0

    def add(self, features: Tensor) -> None:
        patches, values = self._patches(features), features.flatten()
        if not self._values:
            self.products = patches.new_zeros(*patches.shape[:2], patches.shape[1])
        self.products.baddbmm_(patches, patches.mT)
        kept = min(_EXTREMES_KEPT, len(values))
        for end in (False, True):
            self._extremes += values.topk(kept, largest=end).values.tolist()
        self._values += len(values)

    def usual_range(self) -> tuple[float, float]:
        extremes = sorted(self._extremes)
        strays = min(int(_STRAY_SHARE * self._values), len(extremes) // 4)
        return extremes[strays], extremes[-1 - strays]

    def _patches(self, features: Tensor) -> Tensor:
        """(groups, inputs, places): what the filters see at some of their places."""
        given = {each.name: onnx.helper.get_attribute_value(each) for each in self.node.attribute}
        stride = max(round((features[0, 0].numel() / _PLACES_A_PICTURE) ** 0.5), 1)
        sides, gaps, margins = given["kernel_shape"], given["dilations"], given["pads"][:2]
        patches = functional.unfold(features, sides, gaps, margins, stride)[0]
        return patches.reshape(given["group"], -1, patches.shape[1])


def inputs_of(
    nodes: Sequence[onnx.NodeProto], model: onnx.ModelProto, pictures: Iterable[Image]
) -> list[ConvInputs]:
    names, opened = [node.input[0] for node in nodes], onnx.ModelProto()
    opened.CopyFrom(model)
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # its idle threads would spin while PyTorch multiplies
    session = onnxruntime.InferenceSession(
        opened.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    seen = [ConvInputs(node) for node in nodes]
    for bgr in pictures:
        outputs = session.run(names, {INPUT: as_input(bgr[None])})
        for inputs, features in zip(seen, outputs, strict=True):
            inputs.add(torch.from_numpy(features))
    return seen
