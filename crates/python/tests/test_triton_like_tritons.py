"""Where the decorator must do as Triton's does. A `tuner` is either, so Triton itself vouches for the expectation."""

import ctypes
import math
from types import SimpleNamespace

import pytest
import stand_in
import triton
import triton.language as tl
from stand_in import Stage, activate, double, tensor
from test_triton import LIST, SPACE, call, doubled, driver  # noqa: F401
from triton import Config
from triton.runtime.jit import MockTensor
from triton.tools.tensor_descriptor import TensorDescriptor

import tunelab
from tunelab.triton import autotune

IS_RECENT = hasattr(triton.knobs.autotuning, "listener")
recent = pytest.mark.skipif(not IS_RECENT, reason="Triton 3.6 does not have it")
TILES = [Config({"TILE": 32}), Config({"TILE": 64})]


def bench(launch, quantiles):
    active = triton.runtime.driver.active
    before = active.clock
    launch()
    return [active.clock - before] * len(quantiles)


@pytest.fixture(params=["ours", "installed", "Triton's"])
def tuner(request, monkeypatch):
    monkeypatch.setattr(stand_in.Driver, "get_benchmarker", lambda _: bench, raising=False)
    if request.param == "installed":
        tunelab.triton.install()
    yield autotune if request.param == "ours" else triton.autotune
    tunelab.triton.uninstall()


@triton.jit
def move(source, target, ROWS: tl.constexpr):
    target.store([0, 0], source.load([0, 0]))


def shape(given):
    given["source"].block_shape = given["target"].block_shape = [given["ROWS"], 64]


def moving(given):
    given.target.base[...] = given.source.base + (given.ROWS == 64)
    return 256 / given.ROWS


def descriptors(dtype):
    return [TensorDescriptor(tensor([[fill] * 64] * 128, dtype), [128, 64], [64, 1], [1, 64]) for fill in (3, 0)]


@triton.jit
def halves(x, outs, total, TILE: tl.constexpr):
    at = tl.arange(0, TILE)
    tl.store(outs[0] + at, tl.load(x + at))
    tl.store(outs[1] + at, tl.load(outs[1] + at) + tl.load(x + at))
    if total is not None:
        tl.atomic_add(total, 1.0)


def halving(given):
    given.outs[0][...] = given.x + (given.num_warps == 1)
    given.outs[1][...] += given.x
    return given.num_warps


@triton.jit
def wide(out, WIDTH: tl.constexpr, TILE: tl.constexpr, num_ctas: tl.constexpr):
    at = tl.arange(0, TILE)[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
    tl.static_assert(TILE * WIDTH <= 256)
    tl.store(out + at, num_ctas)


def test_the_key_and_the_attributes(tuner):
    kernel = tuner(LIST, ["n"])(double)
    call(kernel)
    assert kernel.cache == {(1000, "float32", "float32"): LIST[1]}
    assert {config: times[0] for config, times in kernel.configs_timings.items()} == pytest.approx(
        dict(zip(LIST, [3, 1, 3], strict=True))
    )
    assert kernel.bench_time > 0 and kernel.nargs is None
    kernel.cache[2000, "float32", "float32"] = foreign = Config({"BLOCK": 64})
    call(kernel, 2000)
    assert kernel.best_config is foreign
    kernel.configs = LIST[:1]
    call(kernel)
    assert kernel.best_config == LIST[0]


@pytest.mark.parametrize("has_heuristics", [False, True])
def test_a_warm_up_compiles_all_and_launches_nothing(tuner, driver, has_heuristics):  # noqa: F811
    kernel = tuner(LIST, ["n"])(double)
    outer = triton.heuristics({"FAULT": lambda given: "none"})(kernel) if has_heuristics else kernel
    assert outer.warmup(MockTensor(tl.float32), MockTensor(tl.float32), 1000, grid=(1,))
    assert driver.launches == []


def test_a_warm_up_chooses_nothing_and_fills_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cold"))
    kernel = autotune(LIST, ["n"])(double)
    x = tensor([1] * 1000)
    triton.heuristics({"FAULT": lambda given: "none"})(kernel).warmup(x, x, 1000, grid=(1,))
    assert kernel.cache == {} and len(list((tmp_path / "cold").glob("*/double.cubin"))) == 3


def test_a_kernel_can_declare_num_ctas(tuner):
    activate(Stage(lambda given: 64 / given.TILE), wide)
    kernel = tuner(TILES, [])(wide)
    kernel[(1,)](tensor([0] * 256), 4)
    assert kernel.best_config == TILES[1]


def test_a_kept_winner_that_this_call_cannot_use_is_replaced(tuner):
    for width, winner in [(4, 64), (8, 32)]:
        activate(Stage(lambda given: 64 / given.TILE), wide)
        kernel = tuner(TILES, [])(wide)
        kernel[(1,)](tensor([0] * 256), width)
        assert kernel.best_config.kwargs["TILE"] == winner


def test_each_element_type_behind_a_descriptor_has_its_winner():
    activate(Stage(moving, shared=24 << 10), move)
    kernel = autotune([Config({"ROWS": rows}, pre_hook=shape) for rows in (32, 128)], [])(move)
    for dtype, rows in [("float16", 128), ("float32", 32), ("float16", 128)]:
        kernel[(1,)](*descriptors(dtype))
        assert kernel.best_config.kwargs["ROWS"] == rows
    assert len(kernel.cache) == 2


def test_a_reference_names_an_output_behind_a_descriptor():
    activate(Stage(moving), move)
    configs = [Config({"ROWS": rows}, pre_hook=shape) for rows in (32, 64)]
    kernel = autotune(configs, [], reference=lambda given: {"target": given["source"].base})(move)
    kernel[(1,)](*descriptors("float32"))
    assert (kernel.best_config.kwargs["ROWS"], kernel.checked) == (32, "reference")


@pytest.mark.parametrize(
    "reference",
    [
        None,
        lambda given: {"outs": (given["x"], None)},
        lambda given: {"outs[0]": given["x"], "outs[1]": given["x"] + 5},
    ],
)
@pytest.mark.filterwarnings("ignore:.*cannot win")
def test_outputs_in_a_tuple_are_checked_and_restored_and_none_is_skipped(reference):
    activate(Stage(halving), halves)
    lists = {"restore_value": ["outs"], "reset_to_zero": ["total"]}
    kernel = autotune({"TILE": [32], "num_warps": [2, 1, 4]}, [], reference=reference, **lists)(halves)
    outs = (tensor([0] * 32), tensor([5] * 32))
    kernel[(1,)](tensor(range(1, 33)), outs, None)
    assert (kernel.best_config.num_warps, outs[0][0], outs[1][0]) == (2, 1, 6)


@pytest.mark.parametrize("reference", [None, doubled])
def test_in_a_capture_only_a_kept_winner_is_launched(reference):
    def captured(n):
        driver = stand_in.install()  # noqa: F811
        driver.is_capturing = True
        call(autotune(LIST, ["n"], reference=reference)(double), n)
        return driver.launches

    call(autotune(LIST, ["n"], reference=reference)(double))
    assert captured(1000) == [(128, 2, "none")]
    with pytest.raises(RuntimeError, match="call it once before"):
        captured(2000)


def test_a_call_passes_the_launch_options_that_a_space_does_not_tune(driver):  # noqa: F811
    kernel = autotune({"BLOCK": [32, 128]}, [])(double)
    x = tensor([1] * 64)
    for warps in (1, 2):
        driver.launches.clear()
        kernel[(1,)](x, x.copy(), 64, num_warps=warps)
        assert {launch[1] for launch in driver.launches} == {warps} and len(driver.launches) > 1


@recent
def test_star_arguments(tuner):
    @triton.jit
    def total(out, *parts, TILE: tl.constexpr):
        at = tl.arange(0, TILE)
        tl.store(out + at, tl.load(parts[0] + at) + tl.load(parts[1] + at))

    activate(Stage(lambda given: 64 / given.TILE))
    kernel = tuner(TILES, [])(total)
    kernel[(1,)](*(tensor([1] * 64) for _ in range(3)))
    assert kernel.best_config == TILES[1]


@recent
def test_the_listener_hears_of_tunings_and_of_kept_winners(tuner, monkeypatch):
    heard = []
    monkeypatch.setattr(triton.knobs.autotuning, "listener", lambda **told: heard.append(SimpleNamespace(**told)))
    for _ in range(2):
        call(tuner(LIST, ["n"], cache_results=True)(double), 777)
    assert [(told.cache_hit, told.duration is None) for told in heard] == [(False, False), (True, True)]
    for told in heard:
        assert (told.fn, told.key[0], told.best_config, len(told.configs_timings)) == (double, 777, LIST[1], 3)


def test_do_bench_times_only_a_few_and_its_winner_is_the_folders():
    scores = []

    def counted(launch, quantiles):
        scores.append(7 * bench(launch, quantiles)[0])
        return scores[-1]

    kernel = autotune({"BLOCK": [32, 64, 128, 256], "num_warps": [1, 2, 4]}, ["n"], do_bench=counted)(double)
    call(kernel)
    assert kernel.best_config == LIST[1] and len(scores) == 2
    finalists = tunelab.load(kernel.folder).table("finalists")
    assert list(finalists["Mean"]) == pytest.approx(scores) and math.isnan(finalists["Low"][0])


@pytest.mark.parametrize("grown", [[32, 128, 512, 64], [64, 32, 128, 512]])
def test_a_grown_list_keeps_its_measurements(driver, grown):  # noqa: F811
    def tune(blocks, **keywords):
        driver.launches.clear()
        kernel = autotune(
            [Config({"BLOCK": block}, warps) for block in blocks for warps in (2, 1, 4)], ["n"], **keywords
        )
        kernel = kernel(double)
        call(kernel)
        assert kernel.best_config == LIST[1] and len(tunelab.load(kernel.folder).evaluations) == 3 * len(blocks)
        return {launch[:2] for launch in driver.launches}

    tune([32, 128, 512])
    # The finalists and the new ones are launched, and the baseline and one that must agree with it.
    assert {(64, 1), (64, 2), (64, 4)} < tune(grown) and len({launch[:2] for launch in driver.launches}) <= 7
    assert len(tune(grown, reference=doubled)) == 12


@pytest.mark.filterwarnings("ignore:most variants agree", "ignore:.*cannot win")
def test_a_wrong_configuration_at_the_front_of_a_grown_list_does_not_win():
    call(autotune(LIST, ["n"])(double))
    kernel = autotune([Config({"BLOCK": 64, "FAULT": "idle"}), *LIST], ["n"])(double)
    call(kernel)
    assert kernel.best_config == LIST[1]


def test_the_stack_that_variants_have_grown_is_given_back(monkeypatch):
    stack = [1024]

    def read(size, _):
        size.contents.value = stack[-1]

    cuda = SimpleNamespace(cuCtxGetLimit=read, cuCtxSetLimit=lambda _, size: stack.append(size.value))
    monkeypatch.setattr(ctypes, "CDLL", lambda _: cuda)
    call(autotune(SPACE, ["n"], config_pre_hook=lambda given: given["BLOCK"] == 512 and stack.append(9000))(double))
    assert 9000 in stack and stack[-1] == 1024


def test_a_list_can_grow_after_decorating_and_hooks_can_read_nargs(tuner):
    def hook(given):
        assert kernel.nargs["x"] is given["x"]

    configs = [Config({"BLOCK": block}, pre_hook=hook) for block in (32, 512)]
    kernel = tuner(configs, ["n"])(double)
    configs.append(Config({"BLOCK": 128}, pre_hook=hook))
    call(kernel)
    assert kernel.best_config is configs[2]


def test_the_hooks_of_one_launch_share_their_arguments(tuner):
    seen = set()

    def pre_hook(given, reset_only=False):
        given["second"] = given.get("first")

    configs = [Config({"BLOCK": block}, pre_hook=lambda given: given.update(first=1)) for block in (32, 128)]
    call(tuner(configs, ["n"], pre_hook=pre_hook, post_hook=lambda given, exception: seen.add(given["second"]))(double))
    assert seen == {1}
