"""Changes of tone and texture that keep a network from trusting the renderer's own."""

import torch
from torch import Tensor
from torch.nn import functional


def restyled(rgb: Tensor) -> Tensor:
    """Each picture of (B, 3, H, W) under a tone curve, local contrast and filter of its own."""
    count, _, height, width = rgb.shape

    def normal(share: float, *shape: int) -> Tensor:
        """Standard normal numbers for `share` of the pictures, and zeros for the rest."""
        chosen = torch.rand((count, 1, 1, 1), device=rgb.device) < share
        return torch.randn((count, *(shape or (1, 1, 1))), device=rgb.device) * chosen

    def enlarged(small: Tensor) -> Tensor:
        return functional.interpolate(small, (height, width), mode="bilinear")

    # Cameras with a wide dynamic range raise local contrast; a dusty lens lowers it.
    rgb = rgb + (0.1 + 0.35 * normal(0.5)) * (rgb - enlarged(functional.avg_pool2d(rgb, 16)))
    rgb = rgb + 0.5 * normal(0.5) * (rgb - functional.avg_pool2d(rgb, 3, 1, 1, False, False))
    rgb = rgb.clamp(1e-4, 1) ** torch.exp(0.35 * normal(0.6))
    mixing = torch.eye(3, device=rgb.device) + 0.045 * normal(0.4, 1, 3, 3)[:, 0]
    rgb = torch.einsum("boc,bchw->bohw", mixing, rgb)
    rgb = torch.where(normal(0.12) == 0, rgb, rgb.mean(1, keepdim=True))
    rgb = rgb * enlarged(torch.exp(0.4 * normal(0.4, 1, 3, 4)))  # uneven light
    blotches = enlarged(normal(0.3, 3, height // 8, width // 8))
    return (rgb + 0.012 * blotches + 0.012 * normal(0.3, 3, height, width)).clamp_(0, 1)
