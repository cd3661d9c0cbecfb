"""Three Helion kernels, each with its arguments and what it must return."""

import math
from collections.abc import Callable
from typing import Any

import helion.language as hl
import torch


def gated_product(x: torch.Tensor, gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    rows, depth = x.size()
    out = torch.empty([rows, up.size(1)], dtype=x.dtype, device=x.device)
    for row, column in hl.tile([rows, up.size(1)]):
        gated = hl.zeros([row, column], dtype=torch.float32)
        raised = hl.zeros([row, column], dtype=torch.float32)
        for step in hl.tile(depth):
            left = x[row, step]
            gated = torch.addmm(gated, left, gate[step, column])
            raised = torch.addmm(raised, left, up[step, column])
        out[row, column] = (gated * torch.sigmoid(gated) * raised).to(out.dtype)
    return out


def gated_norm(x: torch.Tensor, gate: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    for row in hl.tile(x.size(0)):
        values = x[row, :].to(torch.float32)
        scale = torch.rsqrt(torch.mean(values * values, dim=-1, keepdim=True) + 1e-6)
        opening = torch.sigmoid(gate[row, :].to(torch.float32))
        out[row, :] = (values * scale * weight[:].to(torch.float32) * opening).to(out.dtype)
    return out


def nearest(points: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    """For each point, its greatest inner product with any centre."""
    out = torch.empty([points.size(0)], dtype=torch.float32, device=points.device)
    for point in hl.tile(points.size(0)):
        greatest = hl.full([point], -math.inf, dtype=torch.float32)
        for centre in hl.tile(centres.size(1)):
            products = hl.zeros([point, centre], dtype=torch.float32)
            for step in hl.tile(points.size(1)):
                products = torch.addmm(products, points[point, step], centres[step, centre])
            greatest = torch.maximum(greatest, torch.amax(products, dim=-1))
        out[point] = greatest
    return out


Shape = tuple[int, ...]

# A kernel, the shapes of its arguments, and the same in PyTorch.
CASES: dict[str, tuple[Any, list[Shape], Callable[..., torch.Tensor]]] = {
    "gated-product": (
        gated_product,
        [(2048, 2048), (2048, 4096), (2048, 4096)],
        lambda x, gate, up: torch.nn.functional.silu(x @ gate) * (x @ up),
    ),
    "gated-norm": (
        gated_norm,
        [(8192, 4096), (8192, 4096), (4096,)],
        lambda x, gate, weight: torch.nn.functional.rms_norm(x, [4096], weight, 1e-6) * gate.sigmoid(),
    ),
    "nearest": (nearest, [(32768, 256), (256, 4096)], lambda points, centres: (points @ centres).amax(-1)),
}
