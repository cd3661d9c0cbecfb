"""Triton kernels, each with its space, its inputs and its reference."""

# mypy: disable-error-code="untyped-decorator"

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import triton
import triton.language as tl

SIDE = 4096
HEADS, TOKENS, WIDTH = 32, 4096, 64
HEIGHT, LENGTH = 512, 16384

Arguments = dict[str, Any]


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    side: tl.int32,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    BAND: tl.constexpr,
) -> None:
    # Consecutive programs go down a band of rows before they move right, so that they share the cache.
    in_band = BAND * (side // COLUMNS)
    band, place = tl.program_id(0) // in_band, tl.program_id(0) % in_band
    rows = (band * BAND + place % BAND) * ROWS + tl.arange(0, ROWS)
    columns = place // BAND * COLUMNS + tl.arange(0, COLUMNS)
    steps = tl.arange(0, DEPTH)
    left = a + rows[:, None] * side + steps[None, :]
    right = b + steps[:, None] * side + columns[None, :]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(side // DEPTH):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += DEPTH
        right += DEPTH * side
    tl.store(c + rows[:, None] * side + columns[None, :], total.to(tl.float16))


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    tokens: tl.int32,
    heads: tl.int32,
    WIDTH: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    BASE_TWO: tl.constexpr,
    EARLY_VALUES: tl.constexpr,
    HEADS_FIRST: tl.constexpr,
) -> None:
    if HEADS_FIRST:
        head, tile = tl.program_id(0) % heads, tl.program_id(0) // heads
    else:
        head, tile = tl.program_id(0) // (tokens // QUERIES), tl.program_id(0) % (tokens // QUERIES)
    features = head * tokens * WIDTH + tl.arange(0, WIDTH)[None, :]
    own = features + (tile * QUERIES + tl.arange(0, QUERIES))[:, None] * WIDTH
    others = features + tl.arange(0, KEYS)[:, None] * WIDTH
    queries = tl.load(q + own)
    scale = WIDTH**-0.5 * (1.4426950408889634 if BASE_TWO else 1.0)

    peak = tl.full((QUERIES,), float("-inf"), tl.float32)
    mass = tl.zeros((QUERIES,), tl.float32)
    mixture = tl.zeros((QUERIES, WIDTH), tl.float32)
    for start in range(0, tokens * WIDTH, KEYS * WIDTH):
        if EARLY_VALUES:
            values = tl.load(v + others + start)
        scores = tl.dot(queries, tl.trans(tl.load(k + others + start))) * scale
        higher = tl.maximum(peak, tl.max(scores, 1))
        if BASE_TWO:
            weights, decay = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        else:
            weights, decay = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        if not EARLY_VALUES:
            values = tl.load(v + others + start)
        mixture = tl.dot(weights.to(tl.float16), values, mixture * decay[:, None])
        mass = mass * decay + tl.sum(weights, 1)
        peak = higher
    tl.store(out + own, (mixture / mass[:, None]).to(tl.float16))


@triton.jit
def column_sums(
    matrix: tl.tensor,
    sums: tl.tensor,
    height: tl.int32,
    width: tl.int32,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    SPLIT: tl.constexpr,
    LATE_SUM: tl.constexpr,
) -> None:
    columns = tl.program_id(0) // SPLIT * COLUMNS + tl.arange(0, COLUMNS)
    tile = matrix + tl.arange(0, ROWS)[:, None] * width + columns[None, :]
    total = tl.zeros((ROWS if LATE_SUM else 1, COLUMNS), tl.float32)
    for top in range(tl.program_id(0) % SPLIT * ROWS, height, SPLIT * ROWS):
        loaded = tl.load(tile + top * width).to(tl.float32)
        total += loaded if LATE_SUM else tl.sum(loaded, 0, keep_dims=True)
    tl.atomic_add(sums + columns, tl.sum(total, 0), sem="relaxed")


@triton.jit
def softmax(
    scores: tl.tensor,
    out: tl.tensor,
    length: tl.int32,
    ROWS: tl.constexpr,
    STEP: tl.constexpr,
    ONLINE: tl.constexpr,
    STAGES: tl.constexpr,
    BACKWARDS: tl.constexpr,
) -> None:
    tile = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * length + tl.arange(0, STEP)[None, :]
    peak = tl.full((ROWS, 1), float("-inf"), tl.float32)
    mass = tl.zeros((ROWS, 1), tl.float32)
    if not ONLINE:
        for start in tl.range(0, length, STEP, num_stages=STAGES):
            peak = tl.maximum(peak, tl.max(tl.load(scores + tile + start).to(tl.float32), 1, keep_dims=True))
    for start in tl.range(0, length, STEP, num_stages=STAGES):
        loaded = tl.load(scores + tile + start).to(tl.float32)
        if ONLINE:
            higher = tl.maximum(peak, tl.max(loaded, 1, keep_dims=True))
            mass *= tl.exp(peak - higher)
            peak = higher
        mass += tl.sum(tl.exp(loaded - peak), 1, keep_dims=True)
    for start in tl.range(0, length, STEP, num_stages=STAGES):
        # What was read last is likeliest to be in the cache.
        at = tile + (length - STEP - start if BACKWARDS else start)
        tl.store(out + at, tl.exp(tl.load(scores + at).to(tl.float32) - peak) / mass)


@dataclass
class Case:
    kernel: Any
    parameters: dict[str, list[int]]
    constraint: str
    key: list[str]
    grid: Callable[[Arguments], tuple[int]]
    arguments: Callable[[], Arguments]
    reference: Callable[[Arguments], Arguments]
    # The outputs that the kernel adds to.
    zeroed: tuple[str, ...] = ()


def halves(names: list[str], *shape: int) -> Arguments:
    return {name: torch.randn(shape, dtype=torch.float16, device="cuda") for name in names}


def attended(given: Arguments) -> Arguments:
    return {"out": torch.nn.functional.scaled_dot_product_attention(given["q"], given["k"], given["v"])}


CASES = {
    "matmul": Case(
        matmul,
        {
            "ROWS": [32, 64, 128, 256],
            "COLUMNS": [32, 64, 128, 256],
            "DEPTH": [32, 64, 128],
            "BAND": [1, 4, 16],
            "num_warps": [4, 8],
            "num_stages": [2, 3, 4, 5],
        },
        "ROWS * COLUMNS <= 4096 * num_warps",
        ["side"],
        lambda given: (SIDE**2 // (given["ROWS"] * given["COLUMNS"]),),
        lambda: {**halves(["a", "b", "c"], SIDE, SIDE), "side": SIDE},
        lambda given: {"c": given["a"] @ given["b"]},
    ),
    "attention": Case(
        attention,
        {
            "QUERIES": [32, 64, 128, 256],
            "KEYS": [16, 32, 64, 128],
            "BASE_TWO": [0, 1],
            "EARLY_VALUES": [0, 1],
            "HEADS_FIRST": [0, 1],
            "num_warps": [2, 4, 8],
            "num_stages": [1, 2, 3, 4],
        },
        "QUERIES <= 32 * num_warps",
        ["tokens", "heads"],
        lambda given: (HEADS * TOKENS // given["QUERIES"],),
        lambda: {
            **halves(["q", "k", "v", "out"], 1, HEADS, TOKENS, WIDTH),
            "tokens": TOKENS,
            "heads": HEADS,
            "WIDTH": WIDTH,
        },
        attended,
    ),
    "column-sums": Case(
        column_sums,
        {
            "ROWS": [1, 4, 16, 64],
            "COLUMNS": [8, 32, 128, 512],
            "SPLIT": [1, 4, 16, 64, 256],
            "LATE_SUM": [0, 1],
            "num_warps": [1, 2, 4, 8, 16],
        },
        "ROWS * COLUMNS <= 4096 * num_warps",
        ["height", "width"],
        lambda given: (HEIGHT // given["COLUMNS"] * given["SPLIT"],),
        lambda: {
            "matrix": torch.rand((LENGTH, HEIGHT), dtype=torch.float16, device="cuda"),
            "sums": torch.zeros(HEIGHT, device="cuda"),
            "height": LENGTH,
            "width": HEIGHT,
        },
        lambda given: {"sums": given["matrix"].double().sum(0).float()},
        ("sums",),
    ),
    "softmax": Case(
        softmax,
        {
            "ROWS": [1, 2, 4, 16],
            "STEP": [64, 256, 1024, 4096, 16384],
            "ONLINE": [0, 1],
            "STAGES": [1, 2, 4],
            "BACKWARDS": [0, 1],
            "num_warps": [1, 4, 8, 32],
        },
        "ROWS * STEP <= 2048 * num_warps",
        ["length"],
        lambda given: (HEIGHT // given["ROWS"],),
        lambda: {
            **halves(["scores"], HEIGHT, LENGTH),
            "out": torch.empty((HEIGHT, LENGTH), device="cuda"),
            "length": LENGTH,
        },
        lambda given: {"out": given["scores"].float().softmax(1)},
    ),
}
