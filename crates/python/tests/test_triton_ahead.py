import os
import subprocess
import sys
from pathlib import Path

import pytest
import stand_in
import triton
from stand_in import double
from test_triton import LIST, SPACE, call, driver  # noqa: F401

import tunelab
from tunelab.triton import NotTuned, autotune

# The best block is an eighth of the size.
PROGRAM = f"""
import math, sys, time
sys.path.append({str(Path(__file__).parent)!r})
import stand_in, test_triton as t, triton, tunelab

class Sized(stand_in.Driver):
    def launch(self, warps, x, y, n, block, fault="none"):
        time.sleep(600 * (fault == "hang"))
        super().launch(warps, x, y, n, block, "none" if fault == "wrong" and n != 256 else fault)
        self.clock += 10 * abs(math.log2(8 * block / n)) - (fault == "wrong" and n != 256) / 2

stand_in.activate(Sized(), t.double)
"""


def tune(kernel, sizes, *flags):
    calls = f"for n in {sizes}:\n    assert t.call(kernel, n)[1] == 4"
    Path("program.py").write_text(f"{PROGRAM}\nkernel = {kernel}(t.double)\n{calls}")
    words = [sys.executable, "-m", "tunelab.triton", "--tune", "tuned.jsonl", *flags, "program.py"]
    return subprocess.run(words, capture_output=True, text=True, timeout=300)


def picked(kernel, n):
    assert call(kernel, n)[1] == 4
    return kernel.best_config.kwargs


def test_keys_are_tuned_together_and_then_any_key_is_only_picked(driver):  # noqa: F811
    ended = tune('tunelab.triton.autotune(t.SPACE, ["n"], constraints="n % BLOCK == 0")', [256, 1024, 4096])
    assert ended.returncode == 0 and "at 3 keys" in ended.stderr, ended.stderr
    # Triton can print more as it exits.
    told = [line for line in ended.stderr.splitlines() if "at 3 keys" in line][-1]
    folder = Path(told.rpartition(": ")[2])
    assert len(tunelab.load(folder).evaluations) == 6

    def written():
        return {path: path.stat().st_mtime_ns for path in [*folder.parents[2].rglob("*"), Path("tuned.jsonl")]}

    before, driver.is_capturing = written(), True
    kernel = autotune(SPACE, ["n"], constraints="n % BLOCK == 0", tuned="tuned.jsonl")(double)
    sizes = {256: 32, 1024: 128, 4096: 512, 128: 32, 1152: 128, 65536: 512, 4096 + 32: 32}
    assert {n: picked(kernel, n)["BLOCK"] for n in sizes} == sizes
    assert len(driver.launches) == len(sizes) and written() == before


def test_a_file_for_something_else_is_refused_by_name_unless_tuning_is_allowed():
    assert tune('triton.autotune(t.LIST, ["n"])', [256, 4096]).returncode == 0
    with pytest.raises(NotTuned, match="not tuned for x=float16"):
        call(autotune(LIST, ["n"], tuned="tuned.jsonl")(double), dtype="float16")
    with pytest.raises(NotTuned, match="no such file"):
        call(autotune(LIST, ["n"], tuned="absent.jsonl")(double))

    moved, changed = triton.jit(double.fn), triton.jit(double.fn)
    moved.starting_line_number += 7
    changed._unsafe_update_src(changed.src.replace("2 * tl", "2.0 * tl"))
    assert picked(autotune(LIST, ["n"], tuned="tuned.jsonl")(moved), 4096) == {"BLOCK": 512}
    with pytest.raises(NotTuned, match=r"tuned\.jsonl has nothing for `double`: its source has changed"):
        call(autotune(LIST, ["n"], tuned="tuned.jsonl")(changed))

    stand_in.install(name="Other")
    with pytest.raises(NotTuned, match="not tuned on this device, Other"):
        call(autotune(LIST, ["n"], tuned="tuned.jsonl")(double))
    assert picked(autotune(LIST, ["n"], tuned="tuned.jsonl", tune_missing=True)(double), 4096) == {"BLOCK": 128}


def test_pruning_holds_for_each_key_and_a_library_picks_too():
    pruning = '{"early_config_prune": lambda configs, _, n, **__: [c for c in configs if c.kwargs["BLOCK"] <= n / 2]}'
    ended = tune(f'triton.autotune(t.LIST, ["n"], {pruning})', [256, 4096])
    assert ended.returncode == 0, ended.stderr
    tunelab.triton.install(tuned="tuned.jsonl")
    try:
        pruning = {"early_config_prune": lambda configs, _, n, **__: configs[: 2 if n == 5000 else 3]}
        kernel = triton.autotune(LIST, ["n"], pruning)(double)
        assert [picked(kernel, n)["BLOCK"] for n in [4000, 5000]] == [512, 32]
        with pytest.raises(NotTuned):
            call(autotune(LIST, ["n"])(double), dtype="float16")
    finally:
        tunelab.triton.uninstall()


def test_it_goes_on_after_variants_that_hang_spoil_the_context_or_are_wrong_at_one_key():
    faults = ["none", "hang", "address", "compile", "wrong", "refused"]
    ended = tune(f'triton.autotune(t.faulty(*{faults}), ["n"])', [256, 1024], "--timeout=4")
    assert ended.returncode == 0 and ended.stderr.count("starts again") == 2, ended.stderr
    configs = [triton.Config({"BLOCK": 64, "FAULT": fault}) for fault in faults]
    kernel = autotune(configs, ["n"], tuned="tuned.jsonl")(double)
    for n in [256, 1024, 300, 1000, 9000]:
        call(kernel, n)
        assert kernel.best_config.kwargs["FAULT"] == ("wrong" if n == 1024 else "none")


def test_a_program_that_fails_or_calls_nothing_writes_no_file():
    assert tune("1 / 0 or print", []).returncode == 1
    assert "no kernel" in tune("(lambda _: 0)", []).stderr
    assert not os.path.exists("tuned.jsonl")
