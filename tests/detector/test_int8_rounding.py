import numpy as np
import onnx
import torch

from pigsim.detector.export.conv_inputs import ConvInputs
from pigsim.detector.export.graph import detector_graph
from pigsim.detector.export.quantisation import to_int8
from pigsim.detector.export.rounding import rounded
from pigsim.detector.networks.architecture import architecture_named
from pigsim.detector.networks.detectors import build_detector


def test_rounding_errors_cancel_where_inputs_are_alike():
    torch.manual_seed(0)
    inputs = torch.rand(2, 1, 500) + 0.1 * torch.randn(2, 27, 500)
    weights = 20 * torch.randn(2, 8, 27).clamp(-3.2, 3.2)
    whole = rounded(weights, inputs @ inputs.mT)
    ours, plain = (((each - weights) @ inputs).square().mean() for each in (whole, weights.round()))
    assert ours < plain / 4
    assert torch.equal(whole, whole.round())
    assert whole.abs().max() <= 64


def test_weights_whose_inputs_were_never_lit_are_rounded_to_the_nearest():
    weights = torch.tensor([[[0.4, -2.7, 63.9]]])
    assert rounded(weights, torch.zeros(1, 3, 3)).tolist() == [[[0, -3, 64]]]


def test_a_range_leaves_out_a_stray_value_and_keeps_one_bright_picture():
    shape = {"kernel_shape": [3, 3], "dilations": [1, 1], "pads": [1] * 4, "group": 1}
    inputs = ConvInputs(onnx.helper.make_node("Conv", ["x", "w"], ["y"], **shape))
    pictures = np.random.default_rng(0).random((20, 1, 3, 100, 100), np.float32)
    pictures[3] *= 5
    pictures[7, 0, 0, 0, 0] = 1000
    for features in torch.from_numpy(pictures):
        inputs.add(features)
    low, high = inputs.usual_range()
    assert 0 <= low < 0.01
    assert 4.9 < high <= 5


def test_a_network_with_equal_weights_in_two_layers_is_quantised():
    """Some of an untrained network's layers are all zeros."""
    model = detector_graph(build_detector(architecture_named("yolo-pig-n")).eval())
    stored = {each.name for each in model.graph.initializer}
    assert any(node.input[1] not in stored for node in model.graph.node if node.op_type == "Conv")
    pictures = list(np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8))
    assert to_int8(model, pictures).ByteSize() < model.ByteSize() / 2
