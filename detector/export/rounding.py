"""Rounds a convolution's weights so that their errors cancel on the pictures that it will see.

Each weight's error is passed on to those not yet rounded, by how alike their inputs are (GPTQ,
Frantar et al., ICLR 2023). Rounded one by one, seven-bit weights lower the scores of hard pigs.
"""

import torch
from torch import Tensor

_LEVELS = 64  # on each side of 0, as ONNX Runtime's `reduce_range` gives
_DAMPING = 0.01  # of an input's mean power, since a few pictures do not show every input


def rounded(weights: Tensor, products: Tensor) -> Tensor:
    """Whole numbers for (groups, outputs, inputs), given the sums of each two inputs' products."""
    power = products.diagonal(dim1=1, dim2=2).mean(1)[:, None, None]
    damped = products.double() / power.clamp(min=1e-12) + _DAMPING * torch.eye(products.shape[1])
    passing = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    passing /= passing.diagonal(dim1=1, dim2=2).clone()[..., None]
    columns = weights.mT.contiguous().clone()
    for at in range(columns.shape[1]):
        column = columns[:, at, None]
        error = column - column.round().clamp(-_LEVELS, _LEVELS)
        columns[:, at:].baddbmm_(passing[:, at, at:, None], error, alpha=-1)
    return columns.mT.round()
