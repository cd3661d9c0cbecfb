"""The real Helion writes the variants and the real Triton compiles them, above a stand-in for the driver."""

import functools
import inspect
import math
import os
import runpy
import subprocess
import sys

import pytest

if not os.environ.get("TUNELAB_REQUIRE_HELION"):
    pytest.importorskip("helion")

import helion
import helion.language as hl
import stand_in
import torch

import tunelab
import tunelab.helion


def double(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    for tile in hl.tile(x.size(0)):
        out[tile] = 2 * x[tile]
    return out


def accumulate(x: torch.Tensor, out: torch.Tensor) -> None:
    for tile in hl.tile(x.size(0)):
        out[tile] = out[tile] + 2 * x[tile]


def play(given, adds=False):
    """Eight warps are best. One warp is faster still, but wrong, and two write nothing."""
    if given.num_warps != 2:
        given.out.copy_((given.out if adds else 0) + 2 * given.x + (given.num_warps == 1))
    return 0.1 if given.num_warps < 4 else 1 + abs(math.log2(given.num_warps / 8))


def tuned(function, made, **settings):
    def autotuner(*given):
        made.append(tunelab.helion.autotuner(*given, evaluations=24, jobs=2))
        return made[-1]

    seeds = [helion.Config(block_sizes=[64], num_warps=warps) for warps in [1, 2, 8]]
    return helion.kernel(function, autotuner_fn=autotuner, autotune_seed_configs=seeds, **settings)


def test_the_fastest_right_variant_wins_and_is_kept():
    driver, made, x = stand_in.activate(stand_in.Stage(play)), [], torch.rand(4096)
    with pytest.warns(match="cannot win"):
        assert torch.equal(tuned(double, made)(x), 2 * x)
    assert driver.launches[-1]["num_warps"] == 8

    rows = tunelab.load(made[0].folder).evaluations
    assert len(rows) == 24
    for warps, status in zip(rows["num_warps"], rows["status"], strict=True):
        assert warps >= 4 or status != "ok"
    assert rows["registers"].max() == 32

    driver.launches.clear()
    tuned(double, made)(x)
    assert [launch["num_warps"] for launch in driver.launches] == [8]


def test_an_argument_that_is_changed_is_checked_and_restored():
    driver = stand_in.activate(stand_in.Stage(functools.partial(play, adds=True)))
    x, out = torch.rand(4096), torch.rand(4096)
    expected = out + 2 * x
    with pytest.warns(match="cannot win"):
        tuned(accumulate, [], autotune_config_overrides={"num_stages": 2})(x, out)
    assert torch.equal(out, expected)
    assert driver.launches[-1]["num_warps"] == 8


def test_a_kernel_that_has_only_moved_keeps_its_folder(tmp_path):
    stand_in.activate(stand_in.Stage(play))
    folders = set()
    for comments, factor in [(0, 2), (3, 2), (3, 5)]:
        file = tmp_path / f"kernel_{comments}_{factor}.py"
        source = inspect.getsource(double).replace("2 *", f"{factor} *")
        file.write_text("# moved\n" * comments + f"import torch\nimport helion.language as hl\n{source}")
        arguments = (torch.rand(4096),)
        bound = helion.kernel(runpy.run_path(str(file))["double"]).bind(arguments)
        folders.add(tunelab.helion.autotuner(bound, arguments).folder)
    assert len(folders) == 2


def test_a_setting_that_would_be_ignored_is_refused():
    stand_in.activate(stand_in.Stage(play))
    with pytest.raises(ValueError, match="autotune_baseline_fn"):
        tuned(double, [], autotune_baseline_fn=lambda x: 2 * x)(torch.rand(4096))


def test_a_release_that_does_not_fit_is_named():
    script = "import helion.autotuner.render_pool as pool; del pool.CudaDeviceFacts; import tunelab.helion"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "tunelab does not fit Helion 1.6.1" in ended.stderr
