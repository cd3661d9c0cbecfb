"""One rule for outputs, and the check of variants against each other."""

import warnings

import numpy
import output_cases
import pytest
import stand_in
import triton
import triton.language as tl
from output_cases import CASES
from stand_in import Tensor, double, tensor
from triton import Config

import tunelab
from tunelab.triton import _copies, autotune
from tunelab.triton._accesses import accesses_of

each_case = pytest.mark.parametrize("name", CASES)
each_check = pytest.mark.parametrize("has_reference", [True, False])


@pytest.fixture(autouse=True)
def caches(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))


@each_case
@each_check
def test_the_rule_in_opencl(name, has_reference):
    assert output_cases.in_kernel(CASES[name], has_reference, "opencl") == CASES[name].statuses[not has_reference]


@each_case
@each_check
@pytest.mark.filterwarnings("ignore:invalid value", "ignore:overflow")
def test_the_rule_in_triton(name, has_reference, monkeypatch):
    def launch(_, a, b, y, case):
        y[:] = b if case else a
        driver.clock += 1

    # Several pieces, of which the last is short.
    monkeypatch.setattr(_copies, "PIECE", 1500)
    driver = stand_in.install()
    driver.launch = launch
    output_cases.pick.device_caches.clear()
    status = output_cases.in_triton(CASES[name], has_reference, lambda array: array.view(Tensor))
    assert status == CASES[name].statuses[not has_reference]


def faulty(*faults):
    return [Config({"BLOCK": 32 << place, "FAULT": fault}) for place, fault in enumerate(faults)]


def call(kernel, y=None):
    y = tensor([7] * 1000) if y is None else y
    kernel[lambda meta: (triton.cdiv(1000, meta["BLOCK"]),)](tensor(range(1, 1001)), y, n=1000)
    return y


@pytest.mark.parametrize("before", [[7] * 1000, range(2, 2002, 2)], ids=["uniform", "right already"])
def test_a_triton_variant_that_skips_work_is_set_aside_until_it_is_exempt(before):
    stand_in.install()
    configs = faulty("none", "idle", "none")
    kernel = autotune(configs, ["n"])(double)
    with pytest.warns(UserWarning, match=r'1 of the variants.*FAULT=idle.*`y`.*exempt = \["y"\]'):
        assert list(call(kernel, tensor(before))[:2]) == [2, 4]
    assert (kernel.best_config, kernel.checked) == (configs[2], "variants_agree")

    kernel = autotune(configs, ["n"], exempt=["y"])(double)
    call(kernel)
    assert (kernel.best_config, kernel.checked) == (configs[1], "nothing")


@pytest.mark.parametrize(
    ("faults", "winner"),
    [
        (["idle", "none", "none"], "none"),
        (["idle", "none"], "idle"),
        (["compile", "refused", "none", "none", "none", "idle"], "none"),
    ],
)
def test_the_first_triton_variant_is_the_baseline_unless_it_fails_or_is_outvoted(faults, winner):
    stand_in.install()
    kernel = autotune(faulty(*faults), ["n"])(double)
    with warnings.catch_warnings(action="ignore"):
        call(kernel)
    assert kernel.best_config.kwargs["FAULT"] == winner


def test_a_kept_winner_that_was_never_compared_is_tuned_anew_if_it_differs():
    stand_in.install()
    configs = faulty("none", "idle")
    kernel = autotune(configs, ["n"])(double)
    with pytest.warns(UserWarning, match="cannot win"):
        call(kernel)
    unchecked = '{"version": 1, "key": {}, "time_ms": 1, "configuration": %s}'
    values = str({**configs[1].all_kwargs()}).replace("'", '"')
    (kernel.folder / "winner.json").write_text(unchecked % values)
    kernel.cache.clear()
    with pytest.warns(UserWarning, match="tuned anew|cannot win") as given:
        call(kernel)
    assert "tuned anew" in str(given[0].message) and kernel.best_config == configs[0]


def test_copies_go_to_the_host_when_the_device_is_full(monkeypatch):
    def clone(_):
        raise RuntimeError("CUDA out of memory")

    stand_in.install()
    monkeypatch.setattr(Tensor, "clone", clone)
    monkeypatch.setattr(Tensor, "to", lambda self, _, copy=False: self.copy() if copy else self)
    kernel = autotune(faulty("none", "idle", "none"), ["n"])(double)
    with pytest.warns(UserWarning, match="cannot win"):
        assert list(call(kernel)[:2]) == [2, 4]
    assert kernel.best_config.kwargs["FAULT"] == "none"


HAS_BLOCK_POINTERS = tl.constexpr(triton.__version__.startswith("3.6"))


@triton.jit
def tangled(x, table, walked, chosen, other, summed, blocked, n, flag):
    at = tl.arange(0, 32)
    source, target = x + at, walked + at
    for _ in range(n):
        tl.store(target, tl.load(source))
        source += 32
        target += 32
    if flag > 0:
        either = chosen
        tl.atomic_add(summed + at, tl.load(source))
    else:
        either = other
    tl.store(either + tl.load(table + at), 1.0)
    if HAS_BLOCK_POINTERS:
        block = tl.make_block_ptr(blocked, (n,), (1,), (0,), (32,), (0,))
        tl.store(tl.advance(block, (32,)), tl.load(x + at))
    else:
        tl.make_tensor_descriptor(blocked, [n], [1], [32]).store([32], tl.load(x + at))


def test_what_a_variant_reads_and_writes_is_told_through_loops_and_branches():
    stand_in.install()
    names = tangled.arg_names[:-2]
    tensors = [tensor([0], "int32" if name == "table" else "float32") for name in names]
    accesses = accesses_of(tangled.warmup(*tensors, 5, 5, grid=(1,)).asm["ttir"], names)
    assert accesses.read == {"x", "table", "summed"}
    assert accesses.written == {"walked", "chosen", "other", "summed", "blocked"}


def test_tune_kernel_without_an_answer_compares_all_arrays():
    source = "kernel void twice(global float* x, global float* y) { int i = get_global_id(0); "
    source += "if (!SKIP || i % 2) for (int k = 0; k < 2000; k++) ((global volatile float*)y)[i] = 2 * x[i]; }"
    x = numpy.arange(1, 4097, dtype="float32")
    keywords = {"arguments": [x, 0 * x], "parameters": {"SKIP": [0, 1]}, "global_size": 4096, "progress": False}
    with warnings.catch_warnings(action="ignore"):
        result = tunelab.tune_kernel("twice", source, **keywords)
    assert result.configuration == {"SKIP": 0}
    assert sorted(result.results.evaluations["status"]) == ["differs", "ok"]
    result = tunelab.tune_kernel("twice", source, exempt=1, **keywords)
    assert (set(result.results.evaluations["status"]), result.set_aside) == ({"ok"}, [])


def test_triton_variants_that_write_nothing_do_not_outvote_the_first():
    stand_in.install()
    kernel = autotune(faulty("none", "idle", "idle", "idle"), ["n"])(double)
    with pytest.warns(UserWarning, match="cannot win"):
        call(kernel)
    assert kernel.best_config.kwargs["FAULT"] == "none"
