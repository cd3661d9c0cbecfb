import functools
import json
import os
import re
import runpy
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import stand_in
import triton
from stand_in import double, tensor
from triton import Config

import tunelab
from tunelab.triton import _bench, _forks, autotune

SPACE = {"BLOCK": [32, 128, 512], "num_warps": [1, 2]}
LIST = [Config({"BLOCK": block}, num_warps=2) for block in [32, 128, 512]]


@pytest.fixture(autouse=True)
def driver(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))
    return stand_in.install()


def doubled(arguments):
    return {"y": 2 * arguments["x"]}


def call(kernel, n=1000, y=None, dtype="float32"):
    x = tensor(range(1, n + 1), dtype)
    y = tensor([7] * n, dtype) if y is None else y
    kernel[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, y, n=n)
    return y


def faulty(*faults):
    return [Config({"BLOCK": 64, "FAULT": fault}) for fault in faults]


def statuses(kernel):
    rows = tunelab.load(kernel.folder).evaluations
    return dict(zip(rows["FAULT"], rows["status"], strict=True))


@pytest.mark.parametrize("configs", [LIST, SPACE, tunelab.Space(SPACE)])
def test_the_fastest_wins_and_later_calls_launch_once(driver, configs):
    kernel = autotune(configs, ["n"])(double)
    assert list(call(kernel)[:2]) == [2, 4]
    assert kernel.best_config == LIST[1]
    driver.launches.clear()
    call(kernel)
    assert driver.launches == [(128, 2, "none")]


def test_the_readmes_kernel_is_tuned(driver, root):
    (source,) = re.findall(r"```python\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)
    Path("readme.py").write_text(f"import triton, triton.language as tl, tunelab\n{source}")
    kernel = runpy.run_path("readme.py")["double"]
    assert list(call(kernel)[:2]) == [2, 4]
    assert (kernel.best_config.kwargs, kernel.best_config.num_warps) == ({"BLOCK": 128}, 2)


def test_variants_are_compiled_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cold"))
    hits = []
    monkeypatch.setattr(triton.knobs.compilation, "listener", lambda cache_hit, **_: hits.append(cache_hit))
    call(autotune(LIST, ["n"])(double))
    assert hits == [True] * 3
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_failures_and_wrong_outputs_never_win(dtype):
    configs = [*faulty("none", "compile", "wrong", "idle", "refused"), Config({"BLOCK": 64, "FAULT": "big"}, 16)]
    configs.append(Config({"BLOCK": 64, "FAULT": "odd"}, 3))
    kernel = autotune(configs, ["n"], reference=doubled)(double)
    # The output begins with the right values, which must not let an idle variant pass.
    with pytest.warns(UserWarning, match="1 of the variants.*refused"):
        call(kernel, y=tensor(range(2, 2002, 2), dtype), dtype=dtype)
    assert kernel.best_config == configs[0]
    assert statuses(kernel) == {
        "none": "ok",
        "compile": "compile",
        "wrong": "incorrect",
        "idle": "incorrect",
        "refused": "runtime",
        "big": "limit",
        "odd": "compile",
    }


def test_a_variant_that_crawls_is_launched_once_though_it_was_asked_for_before_any_result(driver, monkeypatch):
    compile_truly = triton.compile

    def compile_after_the_other(source, **options):
        while "crawls" in source.constants.values() and not Path("measured").exists():
            time.sleep(0.01)
        return compile_truly(source, **options)

    measure = _bench.Bench.measure
    monkeypatch.setattr(triton, "compile", compile_after_the_other)
    monkeypatch.setattr(_bench.Bench, "measure", lambda *given: (measure(*given), Path("measured").touch())[0])
    # These five are the finalists.
    others = [Config({"BLOCK": block, "FAULT": "none"}) for block in [32, 64, 128, 256, 512]]
    kernel = autotune(others + faulty("crawls"), ["n"], reference=doubled, jobs=6)(double)
    call(kernel)
    assert statuses(kernel) == {"none": "ok", "crawls": "ok"}
    assert [fault for _, _, fault in driver.launches].count("crawls") == 1


def test_a_finalist_that_turns_wrong_is_out():
    kernel = autotune(faulty("none", "late"), ["n"], reference=doubled)(double)
    with pytest.warns(UserWarning, match="finalist .*late.* is out"):
        call(kernel)
    assert kernel.best_config.kwargs["FAULT"] == "none"


def test_a_compiler_that_hangs_or_dies_costs_its_variant(monkeypatch):
    compile_truly = triton.compile

    def compile_badly(source, **keywords):
        if "hang" in source.constants.values():
            time.sleep(600)
        if "die" in source.constants.values():
            os.kill(os.getpid(), signal.SIGKILL)
        return compile_truly(source, **keywords)

    monkeypatch.setattr(triton, "compile", compile_badly)
    kernel = autotune(faulty("hang", "die", "none"), ["n"], compile_timeout_s=8)(double)
    with pytest.warns(UserWarning, match="2 of the variants"):
        call(kernel)
    assert statuses(kernel) == {"hang": "timeout", "die": "crash", "none": "ok"}


def test_forks_serve_the_next_tuning_unless_they_lack_its_kernel_and_then_end(monkeypatch, tmp_path):
    compile_truly, log = triton.compile, tmp_path / "compilers"

    def compile_on_record(source, **keywords):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return compile_truly(source, **keywords)

    def compilers_of(jit, blocks):
        log.write_text("")
        kernel = autotune([Config({"BLOCK": block}) for block in blocks], ["n"], jobs=2)(jit)
        call(kernel)
        assert set(tunelab.load(kernel.folder).evaluations["status"]) == {"ok"}
        assert len(log.read_text().split()) >= len(blocks)
        return {int(number) for number in log.read_text().split()}

    monkeypatch.setattr(triton, "compile", compile_on_record)
    monkeypatch.setattr(_forks.Forks, "linger_s", 600)
    reading, writing = os.pipe()
    first = compilers_of(double, [2, 4, 8, 16])
    os.close(writing)
    assert select.select([reading], [], [], 0)[0], "no fork keeps the caller's files open"
    [forks] = _forks._lingering
    waiting = {fork._pid for fork in forks.idle}
    assert first <= waiting and compilers_of(double, [512, 1024]) <= waiting

    monkeypatch.setattr(_forks.Forks, "linger_s", 0.001)
    last = compilers_of(triton.jit(double.fn), [2048, 4096])
    assert not last & waiting
    forks._ending.join()
    assert not any(Path(f"/proc/{number}").exists() for number in last | waiting)


def test_a_variant_that_spoils_the_device_is_left_out_next_time():
    def kernel():
        return autotune(faulty("none", "address"), ["n"])(double)

    with pytest.raises(RuntimeError, match="address.*unusable"):
        call(kernel())
    driver = stand_in.install()
    with pytest.warns(UserWarning, match="crash"):
        call(kernel())
    assert {fault for *_, fault in driver.launches} == {"none"}


def test_nothing_that_works_is_an_error_each_time():
    for _ in range(2):
        with pytest.raises(RuntimeError, match="no variant(.|\n)*y.0. is 3.0, not 2.0"):
            call(autotune(faulty("wrong"), ["n"], reference=doubled)(double))


@pytest.mark.parametrize("checks", [False, True])
@pytest.mark.parametrize(("keyword", "start"), [("restore_value", 7), ("reset_to_zero", 0)])
def test_tuning_leaves_no_trace_in_the_arguments(keyword, start, checks):
    stand_in.install(adds=True)
    reference = (lambda given: {"y": given["y"] + 2 * given["x"]}) if checks else None
    for _ in ["tuned", "from the disk"]:
        kernel = autotune(LIST, ["n"], reference=reference, **{keyword: ["y"]})(double)
        assert list(call(kernel)[:2]) == [start + 2, start + 4]


def test_hooks_come_in_tritons_order():
    events = []
    configs = [Config({"BLOCK": block}, pre_hook=lambda given: events.append(given["BLOCK"])) for block in [32, 128]]
    hooks = {
        "pre_hook": lambda given, reset_only=False: events.append("reset" if reset_only else "pre"),
        "post_hook": lambda given, exception: events.append(exception or "post"),
    }
    call(autotune(configs, ["n"], **hooks)(double))
    *tuning, reset, last = events
    assert (reset, last) == ("reset", 128)
    assert set(zip(*[iter(tuning)] * 3, strict=True)) == {(32, "pre", "post"), (128, "pre", "post")}


def test_an_exception_in_a_hook_is_passed_on_and_the_search_resumes(driver):
    def hook(given):
        if is_broken and len(set(driver.launches)) > 3:
            raise KeyboardInterrupt

    def kernel():
        return autotune(SPACE, ["n"], config_pre_hook=hook, reference=doubled)(double)

    is_broken, stopped, y = True, kernel(), tensor([7] * 1000)
    with pytest.raises(KeyboardInterrupt):
        call(stopped, y=y)
    before = list(tunelab.load(stopped.folder).evaluations["configuration"])
    assert len(before) == 3 and (y == 7).all()
    is_broken = False
    call(kernel())
    after = list(tunelab.load(stopped.folder).evaluations["configuration"])
    assert after[:3] == before and len(after) == 6


@pytest.mark.parametrize("configs", [LIST, {"BLOCK": [32, 128, 512], "num_warps": [2]}])
def test_pruning_and_heuristics(driver, configs):
    pruning = {
        "early_config_prune": lambda configs, named, n, **_: [each for each in configs if each.kwargs["BLOCK"] != 128],
        "perf_model": lambda BLOCK, **_: -BLOCK,
        "top_k": 1,
    }
    call(autotune(configs, ["n"], pruning)(triton.heuristics({"FAULT": lambda given: "none"})(double)))
    assert driver.launches == [(512, 2, "none")]


def test_in_a_graph_omitted_defaults_reach_the_kernel_but_no_heuristic(monkeypatch):
    compiler = SimpleNamespace(is_dynamo_compiling=lambda: True)
    monkeypatch.setitem(sys.modules, "torch._dynamo", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(compiler=compiler))
    keywords, run = [], double.run
    monkeypatch.setattr(double, "run", lambda *args, **given: keywords.append(given) or run(*args, **given))
    call(autotune(LIST[:1], ["n"])(double))
    call(autotune(LIST[:1], ["n"])(triton.heuristics({"FAULT": lambda given: given.get("FAULT", "wrong")})(double)))
    assert [given["FAULT"] for given in keywords] == ["none", "wrong"]
    assert not any("num_ctas" in given for given in keywords)


def test_own_timing_decides():
    def backwards(launch, quantiles):
        before = triton.runtime.driver.active.clock
        launch()
        return [10 - (triton.runtime.driver.active.clock - before)] * len(quantiles)

    kernel = autotune(LIST[1:], ["n"], do_bench=backwards)(double)
    call(kernel)
    assert kernel.best_config == LIST[2]


def test_constraints_read_the_key():
    kernel = autotune(SPACE, ["n"], constraints=["n % BLOCK == 0", lambda num_warps: num_warps == 1])(double)
    call(kernel, 96)
    assert kernel.best_config == Config({"BLOCK": 32}, num_warps=1)


def test_a_winner_is_kept_by_key_type_device_and_check():
    def launches(name="Stand-in", reference=None, **keywords):
        driver = stand_in.install(name=name)
        call(autotune(LIST, ["n"], reference=reference)(double), **keywords)
        return len(driver.launches)

    assert launches() > 1 and launches() == 1
    assert min(launches(n=2000), launches(dtype="float16"), launches("Other"), launches(reference=doubled)) > 1


@pytest.mark.parametrize("damage", ["{", '{"version": 2}', "[]"])
def test_a_damaged_winner_is_found_again_in_the_journal(driver, damage):
    kernel = autotune(LIST, ["n"])(double)
    call(kernel)
    file = kernel.folder / "winner.json"
    whole = file.read_text()
    file.write_text(damage)
    kernel.cache.clear()
    call(kernel)
    assert file.read_text() == whole


def test_what_changes_a_tuning_changes_its_folder():
    def scaled(factor, given):
        return {"y": factor * given["x"]}

    def of_rows(last):
        return tunelab.Space.of({"BLOCK": block, "num_warps": warps} for block, warps in [(32, 1), (128, 1), last])

    kernels = [
        autotune(LIST, ["n"])(double),
        autotune(LIST, ["n"], pre_hook=lambda given, reset_only=False: 1)(double),
        autotune(LIST, ["n"], post_hook=lambda given, exception: 1)(double),
        autotune(LIST, ["n"])(triton.heuristics({"FAULT": lambda given: "none"})(double)),
        autotune(LIST, ["n"])(triton.heuristics({"FAULT": lambda given: "wrong"})(double)),
        autotune(LIST, ["n"], reference=functools.partial(scaled, 2))(double),
        autotune(LIST, ["n"], reference=functools.partial(scaled, 2.0))(double),
        autotune(of_rows((32, 2)), ["n"])(double),
        autotune(of_rows((128, 2)), ["n"])(double),
    ]
    for kernel in kernels:
        call(kernel)
    assert len({kernel.folder for kernel in kernels}) == len(kernels)


def test_a_kept_winner_that_has_become_wrong_is_replaced():
    def kernel(faults):
        guessed = triton.heuristics({"FAULT": lambda given: faults.get(given["BLOCK"], "none")})(double)
        return autotune(LIST, ["n"], reference=doubled)(guessed)

    call(kernel({}))
    with pytest.warns(UserWarning, match="tuned anew"):
        assert call(kernel({128: "wrong"}))[0] == 2


@pytest.mark.parametrize("trouble", ["is_lost", "lacks_memory"])
def test_the_machines_trouble_is_not_laid_to_a_variant(driver, trouble):
    setattr(driver, trouble, True)
    with pytest.raises(RuntimeError, match="CUDA"):
        call(autotune(LIST, ["n"])(double))
    stand_in.install()
    kernel = autotune(LIST, ["n"])(double)
    call(kernel)
    assert list(tunelab.load(kernel.folder).evaluations["status"]) == ["ok"] * 3


def test_an_output_that_is_its_own_input():
    x = tensor([1, 2])
    autotune(LIST, [], reference=doubled)(double)[(1,)](x, x, 2)
    assert list(x) == [2, 4]


def test_the_list_can_be_replaced():
    kernel = autotune(SPACE, ["n"])(double)
    kernel.configs = LIST[:1]
    call(kernel)
    assert kernel.best_config == LIST[0]


def test_functions_get_true_values_and_defaults():
    space = {"BLOCK": [32, 128], "maxnreg": [None, 64]}
    kernel = autotune(space, ["FAULT"], constraints=[lambda maxnreg: maxnreg is None, "FAULT == 'none'"])(double)
    call(kernel)
    assert kernel.best_config == Config({"BLOCK": 128})


def test_a_stored_winner_of_version_1_is_used(root, driver):
    kernel = autotune(LIST, ["n"])(double)
    call(kernel)
    stored = (root / "crates" / "tunelab" / "tests" / "stored" / "triton-winner-1.json").read_text()
    assert (
        json.loads(stored).keys() | {"checked", "conditions"}
        == json.loads((kernel.folder / "winner.json").read_text()).keys()
    )
    (kernel.folder / "winner.json").write_text(stored)
    kernel.cache.clear()
    call(kernel)
    assert driver.launches[-1] == (512, 2, "none")


def test_other_keys_serve_as_priors():
    seen = []

    class Watcher:
        def __init__(self, setup):
            seen.append([len(prior.losses) for prior in setup.priors])

        def ask(self, context):
            return context.sample_new()

        def tell(self, observation):
            pass

    kernel = autotune(SPACE, ["n"], strategy=Watcher, jobs=1)(double)
    call(kernel)
    call(kernel, 2000)
    assert seen == [[], [6]]
    assert tunelab.load(kernel.folder).evaluations["configuration"][0] == {"BLOCK": 128, "num_warps": 2}


def test_without_a_usable_cache_it_still_tunes(monkeypatch):
    call(autotune(LIST, ["n"], cache_results=False)(double))
    assert not Path("cache").exists()
    monkeypatch.setenv("TUNELAB_CACHE_DIR", "/dev/null")
    with pytest.warns(UserWarning, match="TUNELAB_CACHE_DIR"):
        assert call(autotune(LIST, ["n"])(double))[0] == 2


def test_of_several_processes_one_tunes():
    script = """
import stand_in, test_triton as t
driver = stand_in.install()
t.call(t.autotune(t.SPACE, ["n"])(t.double))
print(len(driver.launches) > 1, driver.launches[-1])
"""
    start = {"cwd": Path(__file__).parent, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", script], **start) for _ in range(3)]
    printed = sorted(process.communicate(timeout=300)[0] for process in processes)
    assert printed == [f"{tuned} (128, 2, 'none')\n" for tuned in [False, False, True]]


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"key": ["N"]}, ValueError, "`key` has `N`"),
        ({"restore_value": ["z"]}, ValueError, "`restore_value` has `z`"),
        ({"configs": [{"BLOCK": 1}]}, TypeError, r"configs\[0\]"),
        ({"configs": {"BLOCK": [32, 64], "BLOK": [1]}}, KeyError, "BLOK"),
        ({"configs": {"BLOCK": [32, 64], "n": [1]}}, ValueError, "`n` is tuned"),
        ({"constraints": ["BLOCK > 1"]}, TypeError, "`constraints`"),
        ({"prune_configs_by": {"topk": 1}}, ValueError, "`topk`"),
        ({"options": {"patiense": 1}}, ValueError, "`patience`"),
        ({"reference": lambda given: given["x"]}, TypeError, "reference"),
        ({"reference": lambda given: {"z": given["x"]}}, ValueError, "`z`"),
        ({"reference": lambda given: {"y": given["x"][:5]}}, ValueError, "shape"),
    ],
)
def test_mistakes_are_named(keywords, kind, words):
    with pytest.raises(kind, match=words):
        call(autotune(**{"configs": LIST, "key": ["n"], **keywords})(double))
