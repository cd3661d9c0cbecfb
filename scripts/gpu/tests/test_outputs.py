"""The check of outputs on a real NVIDIA GPU, from the table that CI holds PoCL and Triton's stand-in to."""

import sys
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl

import tunelab
from tunelab.triton import autotune

sys.path.append(str(Path(__file__).resolve().parents[3] / "crates" / "python" / "tests"))
import output_cases  # noqa: E402


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNELAB_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TUNELAB_LOCK_DIR", str(tmp_path))


@pytest.mark.parametrize("name", output_cases.CASES)
@pytest.mark.parametrize("has_reference", [True, False])
@pytest.mark.parametrize("back_end", ["cuda", "triton"])
def test_the_rule(name, has_reference, back_end):
    case = output_cases.CASES[name]
    if back_end == "triton":
        status = output_cases.in_triton(case, has_reference, lambda array: torch.from_numpy(array).cuda())
    else:
        status = output_cases.in_kernel(case, has_reference, back_end)
    assert status == case.statuses[not has_reference]


@triton.jit
def product(
    a, b, c, N: tl.constexpr, STEP: tl.constexpr, SPLIT: tl.constexpr, PRECISION: tl.constexpr, SKIP: tl.constexpr
):
    rows, columns = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(1) * 64 + tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(tl.program_id(2) * STEP, N - SKIP * STEP, STEP * SPLIT):
        inner = start + tl.arange(0, STEP)
        left, right = tl.load(a + rows[:, None] * N + inner), tl.load(b + inner[:, None] * N + columns)
        total += tl.dot(left, right, input_precision=PRECISION)
    tl.atomic_add(c + rows[:, None] * N + columns, total.to(c.dtype.element_ty))


@pytest.mark.filterwarnings("ignore:.*cannot win")
@pytest.mark.parametrize("draw", [torch.randn, torch.rand])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_atomics_reordered_sums_and_tf32_agree_and_a_skipped_step_does_not(dtype, draw):
    space = {"STEP": [64, 128], "SPLIT": [1, 4], "PRECISION": ["ieee", "tf32"], "SKIP": [0, 1]}
    kernel = autotune(space, [], constraints=["SKIP == 0 or STEP == 128"], reset_to_zero=["c"])(product)
    a, b, c = (draw(1024, 1024, device="cuda", dtype=dtype) for _ in range(3))
    kernel[lambda given: (16, 16, given["SPLIT"])](a, b, c, 1024)
    rows = tunelab.load(kernel.folder).evaluations
    rows = rows[rows["status"] != "limit"]
    assert set(zip(rows["SKIP"], rows["status"], strict=True)) == {(0, "ok"), (1, "differs")}


@triton.jit
def twice(x, y, BLOCK: tl.constexpr, SKIP: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if not SKIP:
        tl.store(y + at, 2 * tl.load(x + at))


def test_a_job_that_has_no_room_for_copies_is_still_checked():
    count = 1 << 26
    x, y = torch.randn(count, device="cuda"), torch.randn(count, device="cuda")
    torch.cuda.empty_cache()
    # Triton's own timing needs 256 MiB, as much as one copy of the output.
    allowed = torch.cuda.memory_reserved() + (400 << 20)
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    kernel = autotune({"BLOCK": [512, 1024], "SKIP": [0, 1]}, [])(twice)
    try:
        with pytest.warns(UserWarning, match="cannot win"):
            kernel[lambda given: (count // given["BLOCK"],)](x, y)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert kernel.best_config.kwargs["SKIP"] == 0 and torch.equal(y, 2 * x)
