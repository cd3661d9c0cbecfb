"""Tests the Python package on a real NVIDIA GPU, which CI lacks: `pytest scripts/gpu/tests`.

It needs PyTorch and Triton. No kernel here runs for ever or leaves its buffers.
"""

import subprocess
import sys

import numpy
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import tunelab
from tunelab.triton import autotune

COUNT = 1 << 22
BLOCKS = {"BLOCK": [64, 1024], "num_warps": [2, 4]}


@triton.jit
def add_to(x, y, n, BLOCK: tl.constexpr, FAULT: tl.constexpr = 0):
    tl.static_assert(FAULT != 1)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if FAULT != 2:
        total = tl.load(x + at, mask=at < n) + tl.load(y + at, mask=at < n)
        tl.store(y + at, total, mask=at < n - (FAULT == 3))


@triton.jit
def copy_rows(source, target, ROWS: tl.constexpr):
    corner = [tl.program_id(0) * ROWS, 0]
    target.store(corner, source.load(corner))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNELAB_CACHE_DIR", str(tmp_path))


def ones(dtype=torch.float32):
    return torch.ones(COUNT, dtype=dtype, device="cuda")


def call(kernel, x, y):
    kernel[lambda given: (triton.cdiv(COUNT, given["BLOCK"]),)](x, y, COUNT)
    return y


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int32])
def test_faults_get_their_statuses_and_the_arguments_are_restored(dtype):
    checks = {"restore_value": ["y"], "reference": lambda given: {"y": given["x"] + given["y"]}}
    kernel = autotune({"BLOCK": [64, 1024], "FAULT": [0, 1, 2, 3]}, ["n"], **checks)(add_to)
    assert (call(kernel, ones(dtype), ones(dtype)) == 2).all()
    assert kernel.best_config.kwargs == {"BLOCK": 1024, "FAULT": 0}
    rows = tunelab.load(kernel.folder).evaluations
    assert set(zip(rows["FAULT"], rows["status"], strict=True)) == set(enumerate(["ok", "compile", *["incorrect"] * 2]))


@pytest.mark.filterwarnings("ignore:warmup, rep")
@pytest.mark.parametrize("timing", [{}, {"rep": 5, "warmup": 1}, {"use_cuda_graph": True, "rep": 2}])
def test_each_way_of_timing_on_a_stream_of_the_callers(timing):
    kernel = autotune(BLOCKS, ["n"], reset_to_zero=["y"], **timing)(add_to)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert (call(kernel, ones(), ones()) == 1).all()
    assert kernel.best_config.kwargs["BLOCK"] == 1024


def test_a_hook_can_shape_descriptors():
    def shape(given):
        given["source"].block_shape = given["target"].block_shape = [given["ROWS"], 64]

    x = torch.randn(4096, 64, device="cuda")
    y = torch.zeros_like(x)
    kernel = autotune({"ROWS": [8, 32, 128]}, [], config_pre_hook=shape)(copy_rows)
    kernel[lambda given: (4096 // given["ROWS"],)](*(TensorDescriptor.from_tensor(each, [1, 64]) for each in [x, y]))
    assert torch.equal(x, y)
    assert set(tunelab.load(kernel.folder).evaluations["status"]) == {"ok"}


@pytest.mark.parametrize("is_tuned", [False, True])
def test_torch_compile(is_tuned):
    """A tuned kernel joins the graph. One that has yet to be tuned breaks it."""
    torch.compiler.reset()
    kernel = autotune(BLOCKS, ["n"], restore_value=["y"])(add_to)
    if is_tuned:
        call(kernel, ones(), ones())
    compiled = torch.compile(lambda x: call(kernel, x, 2 * x) + 1, fullgraph=is_tuned)
    for _ in range(2):
        assert (compiled(ones()) == 4).all()
    assert kernel.best_config.kwargs["BLOCK"] == 1024


def test_a_key_that_was_not_tuned_is_picked_in_a_graph_and_under_torch_compile(tmp_path):
    script, tuned = tmp_path / "examples.py", tmp_path / "tuned.jsonl"
    script.write_text(f"""
import runpy, triton
t = runpy.run_path({__file__!r})
kernel = t["autotune"](t["BLOCKS"], ["n"], restore_value=["y"])(t["add_to"])
for n in [t["COUNT"] // 4, t["COUNT"] // 2]:
    kernel[lambda given: (triton.cdiv(n, given["BLOCK"]),)](t["ones"](), t["ones"](), n)
""")
    subprocess.run([sys.executable, "-m", "tunelab.triton", "--tune", tuned, script], check=True)
    captured, traced = (autotune(BLOCKS, ["n"], restore_value=["y"], tuned=tuned)(add_to) for _ in range(2))
    x, y, graph = ones(), ones(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call(captured, x, y)
    graph.replay()
    assert (y == 2).all()
    torch.compiler.reset()
    compiled = torch.compile(lambda x: call(traced, x, 2 * x) + 1)
    for _ in range(2):
        assert (compiled(ones()) == 4).all()
    assert captured.best_config.kwargs["BLOCK"] == traced.best_config.kwargs["BLOCK"] == 1024


def test_a_cuda_kernel_on_arrays():
    source = """
    __constant__ float factor[1];
    __global__ void scale(float* y, const float* x, int n) {
        int i = blockIdx.x * block_size_x + threadIdx.x;
        if (i < n - (block_size_x == 64)) y[i] = factor[0] * x[i];
    }"""
    x = 1 + numpy.random.default_rng(0).random(100_000, dtype=numpy.float32)
    result = tunelab.tune_kernel(
        "scale",
        source,
        problem_size=x.size,
        arguments=[numpy.zeros_like(x), x, numpy.int32(x.size)],
        symbols={"factor": numpy.float32([3])},
        parameters={"block_size_x": [64, 128, 256]},
        answer=[3 * x, None, None],
    )
    assert sorted(result.results.evaluations["status"]) == ["incorrect", "ok", "ok"]
    assert result.configuration["block_size_x"] != 64


def test_a_kept_winner_is_captured_in_a_graph():
    call(autotune(BLOCKS, ["n"], restore_value=["y"])(add_to), ones(), ones())
    kernel, x, y, graph = autotune(BLOCKS, ["n"], restore_value=["y"])(add_to), ones(), ones(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call(kernel, x, y)
    graph.replay()
    assert (y == 2).all()


def test_an_installed_tuner_lets_do_bench_decide():
    configs = [triton.Config({"BLOCK": block}, warps) for block in (64, 256, 1024) for warps in (2, 4)]
    kernel = triton.autotune(configs, ["n"], restore_value=["y"], do_bench=triton.testing.do_bench_cudagraph)(add_to)
    tunelab.triton.install()
    try:
        assert (call(kernel, ones(), ones()) == 2).all()
    finally:
        tunelab.triton.uninstall()
    assert kernel.best_config.kwargs["BLOCK"] > 64 and kernel.checked == "variants_agree"
