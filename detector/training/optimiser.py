"""One update of a network's weights, with its schedule and number format."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pigsim.detector.training.hardware import training_dtype

_WARM_UP_SHARE = 0.03
_WARM_UP_STEPS = 100
_FINAL_RATE_SHARE = 0.01
_MOMENTUM = 0.9
_WEIGHT_DECAY = 5e-4
_MAX_GRADIENT_NORM = 10.0


class Backbone(NamedTuple):
    """Pretrained weights, and the share of the learning rate at which they learn."""

    weights: Iterable[Tensor]
    rate_share: float


NO_BACKBONE = Backbone((), 0.0)


class Optimiser:
    """Nesterov SGD, and for dense filters a second step along the orthogonalised momentum (Muon).

    This is the method of Ultralytics' MuSGD, whose own code always multiplies in bfloat16: ten
    times slower than float32 on most processors. Such steps would soon wear away what a `backbone`
    knows, so that takes Adam's, whose size is bounded without clipping.
    """

    def __init__(
        self, network: nn.Module, peak_rate: float, backbone: Backbone = NO_BACKBONE
    ) -> None:
        gentle = dict.fromkeys(weight for weight in backbone.weights if weight.requires_grad)
        self._adam = torch.optim.Adam(list(gentle), fused=True) if gentle else None
        self._weights = [
            weight
            for weight in network.parameters()
            if weight.requires_grad and weight not in gentle
        ]
        self._peak_rate, self._backbone_share = peak_rate, backbone.rate_share
        self._dense_of_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        taught = set(self._weights)
        for module in network.modules():
            if isinstance(module, nn.Conv2d) and module.groups == 1 and module.weight in taught:
                self._dense_of_shape[module.weight.shape].append(module.weight)
        dense = [weight for weights in self._dense_of_shape.values() for weight in weights]
        decayed = set(dense)
        others = [weight for weight in self._weights if weight not in decayed]
        groups: list[dict[str, Any]] = [
            {"params": dense, "weight_decay": _WEIGHT_DECAY},
            {"params": others},
        ]
        self._sgd = torch.optim.SGD(groups, momentum=_MOMENTUM, nesterov=True)
        # As a hook, it is skipped along with any step whose float16 gradients overflowed.
        self._sgd.register_step_post_hook(lambda *_: self._orthogonal_step())
        device = self._weights[0].device
        self._dtype = training_dtype(device)
        self._scaler = torch.GradScaler(device.type, enabled=self._dtype == torch.float16)
        self._steps = 0

    def step(self, loss: Tensor, progress: float) -> None:
        """Descend `loss` at the rate for `progress`, the share of the run that is done."""
        self._steps += 1
        warmth = min(1.0, max(self._steps / _WARM_UP_STEPS, progress / _WARM_UP_SHARE))
        rate = self._peak_rate * warmth * (1 - (1 - _FINAL_RATE_SHARE) * progress)
        for group in self._sgd.param_groups:
            group["lr"] = rate
        self._sgd.zero_grad()
        torch.autograd.backward(self._scaler.scale(loss))
        self._scaler.unscale_(self._sgd)
        nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM)
        self._scaler.step(self._sgd)
        if self._adam:
            self._adam.param_groups[0]["lr"] = self._backbone_share * rate
            self._scaler.step(self._adam)
            self._adam.zero_grad()
        self._scaler.update()

    def state(self) -> dict[str, Any]:
        adam = self._adam and self._adam.state_dict()
        return {"sgd": self._sgd.state_dict(), "adam": adam, "steps": self._steps}

    def restore(self, state: dict[str, Any]) -> None:
        self._sgd.load_state_dict(state["sgd"])
        if self._adam:
            self._adam.load_state_dict(state["adam"])
        self._steps = state["steps"]

    @torch.no_grad()
    def _orthogonal_step(self) -> None:
        weights: list[Tensor] = []
        directions: list[Tensor] = []
        for shape, alike in self._dense_of_shape.items():
            momenta = torch.stack([self._sgd.state[weight]["momentum_buffer"] for weight in alike])
            orthogonal = orthogonalised(momenta.flatten(2), self._dtype).float()
            weights += alike
            directions += orthogonal.reshape(-1, *shape).unbind()
        torch._foreach_sub_(weights, directions, alpha=self._sgd.param_groups[0]["lr"])


def orthogonalised(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Each of `matrices` (N, rows, columns) with its singular values brought near to 1.

    Five Newton-Schulz steps, with the coefficients of Jordan et al.'s Muon (2024).
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT, dtype).mT
    norms = torch.linalg.matrix_norm(matrices, keepdim=True)
    estimate: Tensor = (matrices / (norms + 1e-12)).to(dtype)
    for _ in range(5):
        gram = estimate @ estimate.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        estimate = torch.baddbmm(estimate, polynomial, estimate, beta=3.4445)
    return estimate
