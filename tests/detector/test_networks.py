import pytest
import torch
from torch import nn
from torch.nn import functional
from ultralytics.nn.modules import Bottleneck

from pigsim.counting.errors import InputError
from pigsim.detector.networks.architecture import architecture_named
from pigsim.detector.networks.attention import EfficientLocalAttention
from pigsim.detector.networks.detectors import build_detector, complexity, fused
from pigsim.detector.networks.dysample import DySample
from pigsim.detector.networks.repvit import BranchedDepthwise, RepViTBlock
from pigsim.detector.networks.slim_neck import GSConv, VoVGSCSP
from pigsim.detector.training.ablation_tables import ABLATIONS


def built(name):
    torch.manual_seed(0)
    return build_detector(architecture_named(name))


def count(network, kind):
    return sum(isinstance(module, kind) for module in network.modules())


def unsettle_norms(network, pictures):
    """Untrained norms are the identity, which any folding would get right."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            nn.init.uniform_(module.weight, 0.3, 0.8)
            nn.init.uniform_(module.bias, -0.5, 0.5)
    network.train()(pictures)
    return network.eval()


@pytest.mark.parametrize(
    ("name", "millions", "gflops", "tolerance"),
    [
        ("yolo-pig-s", 8.28, 19.4, 0.02),
        ("yolov8n-egv", 2.58, 6.7, 0.05),
        ("yolo11s", 9.4, 21.5, 0.01),
        ("yolo11m", 20.1, 68.0, 0.01),
        ("yolo11l", 25.3, 86.9, 0.01),
    ],
)
def test_sizes_match_the_papers(name, millions, gflops, tolerance):
    size = complexity(built(name))
    assert size.parameters / 1e6 == pytest.approx(millions, rel=tolerance)
    assert size.gflops == pytest.approx(gflops, rel=0.05)


@pytest.mark.parametrize("name", ["yolo-pig-n", "yolo11n:mobilenet=true", "yolov8n-egv"])
@torch.no_grad()
def test_fused_and_unfused_agree(name):
    pictures = torch.rand(4, 3, 64, 96, generator=torch.Generator().manual_seed(0))
    network = unsettle_norms(built(name), pictures)
    folded = fused(network)
    expected, found = network(pictures)[1], folded(pictures)[1]
    assert count(folded, nn.BatchNorm2d | BranchedDepthwise) == 0 < count(network, nn.BatchNorm2d)
    assert expected["boxes"].std(dim=0).mean() > 0.05
    torch.testing.assert_close(found["boxes"], expected["boxes"], atol=2e-3, rtol=0)
    torch.testing.assert_close(found["scores"], expected["scores"], atol=2e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("yolo-pig-n", {RepViTBlock: 11, DySample: 2}, [Bottleneck, nn.Upsample]),
        ("yolo-pig-n:repvit=false", {Bottleneck: 11, DySample: 2}, [RepViTBlock]),
        ("yolo-pig-n:dysample=false", {RepViTBlock: 11, nn.Upsample: 2}, [DySample]),
        ("yolov8n-egv:attention=none", {VoVGSCSP: 4}, [EfficientLocalAttention]),
        ("yolov8n-egv:vovgscsp=false", {EfficientLocalAttention: 8, GSConv: 18}, [VoVGSCSP]),
        ("yolov8n-egv:gsconv=false", {VoVGSCSP: 4, GSConv: 8}, []),
    ],
)
def test_each_change_can_be_switched_off(name, present, absent):
    network = built(name)
    assert {kind: count(network, kind) for kind in present} == present
    assert not any(count(network, kind) for kind in absent)


@torch.no_grad()
def test_dysample_is_bilinear_until_it_is_offset():
    features, layer = torch.rand(2, 8, 5, 7), DySample(8)
    layer.offsets.weight.zero_()
    bilinear = functional.interpolate(features, scale_factor=2, mode="bilinear")
    torch.testing.assert_close(layer(features), bilinear)

    # At the static scope of 0.25, an offset of 4 is one input pixel: two output pixels.
    layer.offsets.bias[:4] = 4  # x of the first group's four sub-pixels
    moved = layer(features)
    torch.testing.assert_close(moved[:, :2, :, :-2], bilinear[:, :2, :, 2:])
    torch.testing.assert_close(moved[:, 2:], bilinear[:, 2:])


@torch.no_grad()
def test_gsconv_interleaves_its_halves():
    features, layer = torch.rand(1, 4, 6, 6), GSConv(4, 8).eval()
    dense, output = layer.dense(features), layer(features)
    torch.testing.assert_close(output[:, 0::2], dense)
    torch.testing.assert_close(output[:, 1::2], layer.depthwise(dense))


@torch.no_grad()
def test_ela_weighs_by_row_times_column():
    features = torch.rand(1, 32, 5, 7) + 0.5
    layer = EfficientLocalAttention(32)
    torch.testing.assert_close(layer(features), features / 4)
    for parameter in layer.parameters():
        nn.init.normal_(parameter)
    weights = layer(features) / features
    assert ((weights > 0) & (weights < 1)).all()
    assert (torch.linalg.matrix_rank(weights, rtol=1e-4) == 1).all()
    assert weights.std(dim=2).min() > 0 < weights.std(dim=3).min()


def test_names_read_back():
    for tables in ABLATIONS.values():
        for row in (row for rows in tables.values() for row in rows):
            architecture = architecture_named(row.architecture)
            assert architecture_named(architecture.name) == architecture


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("yolo-pig", "Did you mean"),
        ("yolo11n:gsconv=true", "change yolov8n"),
        ("yolo11s:mobilenet=true", "changes yolo11n"),
        ("yolov8n:repvit=true", "change YOLO11"),
        ("yolo11n:box_loss=siou", "ciou, diou, giou, shape-iou"),
        ("yolo11n:dysample", "key=value"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        architecture_named(name)
