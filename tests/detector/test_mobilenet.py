"""The pretrained backbone. Random weights stand in for ImageNet's, so nothing is downloaded."""

import re

import msgspec
import pytest
import torch
from torch.nn import functional

from pigsim.detector.bundled import training
from pigsim.detector.networks.architecture import architecture_named
from pigsim.detector.networks.detectors import build_detector
from pigsim.detector.networks.mobilenet import stages_of
from pigsim.detector.training.checkpoint import Checkpoint
from pigsim.detector.training.optimiser import Backbone, Optimiser

MOBILE = architecture_named("yolo-pig-n:mobilenet=true")


@pytest.fixture
def published(monkeypatch, tmp_path):
    """Weights under the names that the published ones have."""
    torch.manual_seed(0)
    stem, *stages = stages_of(build_detector(MOBILE))
    weights = {
        name.replace("conv.", "conv_stem.").replace("bn.", "bn1."): values
        for name, values in stem.state_dict().items()
    }
    for name, values in torch.nn.Sequential(*stages).state_dict().items():
        weights["blocks." + re.sub(r"(\d)\.bn\.", r"\1.bn1.", name)] = values
    for key in "weight", "bias", "running_mean", "running_var":
        weights[f"bn1.{key}"].uniform_(0.001, 0.01 if key == "running_var" else 1)
    monkeypatch.setattr(training, "model_folder", lambda *_: tmp_path)
    monkeypatch.setattr(training, "load_file", lambda _: weights)
    return weights


@torch.no_grad()
def test_the_backbone_sees_our_pictures_as_it_saw_imagenet_s_and_the_neck_is_kept(published):
    plain = architecture_named("yolo-pig-n")
    own = build_detector(plain).state_dict()
    start = Checkpoint("detector", msgspec.to_builtins(plain), (64, 64), own)
    network, architecture = training._with_imagenet_stages(start)
    assert architecture == MOBILE

    rgb = torch.rand(1, 3, 16, 16)
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    filtered = functional.conv2d((rgb - mean) / spread, published["conv_stem.weight"], None, 2, 1)
    norm = (published[f"bn1.{key}"] for key in ("running_mean", "running_var", "weight", "bias"))
    expected = functional.batch_norm(filtered, *norm, eps=1e-5).relu()
    found = network.eval().model[0](rgb)
    torch.testing.assert_close(found[..., 1:, 1:], expected[..., 1:, 1:], atol=1e-3, rtol=0)

    weights = network.state_dict()
    last = "5.pw_proj.conv.weight"
    assert torch.equal(weights[f"model.7.{last}"], published[f"blocks.3.{last}"])
    assert torch.equal(weights["model.13.cv1.conv.weight"], own["model.13.cv1.conv.weight"])


def test_pretrained_weights_take_far_smaller_steps():
    torch.manual_seed(0)
    network = torch.nn.Sequential(*(torch.nn.Conv2d(8, 8, 3, bias=False) for _ in range(2)))
    before = [weight.detach().clone() for weight in network.parameters()]
    descent = Optimiser(network, 0.01, Backbone(network[0].parameters(), 0.04))
    for _ in range(3):
        descent.step(network(torch.rand(2, 8, 6, 6)).square().sum(), 0.5)
    slow, fast = (torch.dist(*pair) for pair in zip(before, network.parameters(), strict=True))
    assert 0 < slow < fast / 5
