import inspect
import subprocess
import sys
from pathlib import Path

import pytest
import triton
from stand_in import double
from test_triton import LIST, call, driver, faulty  # noqa: F401
from triton import Config

import tunelab


@pytest.fixture(autouse=True)
def uninstalled():
    yield
    tunelab.triton.uninstall()


class Preset(triton.runtime.Autotuner):
    """As a library that ships some winners."""

    def run(self, *args, **kwargs):
        self.cache[64, "float32", "float32"] = Config({"BLOCK": 16})
        return super().run(*args, **kwargs)


class Backwards(triton.runtime.Autotuner):
    def _bench(self, *args, config, **kwargs):
        assert self.nargs
        return [1 / config.kwargs["BLOCK"]] * 3


def made(kind, configs):
    # Triton 3.6 lets a key name what is no argument.
    kernel = kind(double, double.arg_names, configs, ["n"], None, None)
    kernel.keys = ["n", "absent"]
    return kernel


def test_kernels_from_before_and_subclasses_become_ours():
    run, signature, kernel = triton.runtime.Autotuner.run, inspect.signature(triton.autotune), made(Preset, LIST)
    tunelab.triton.install()
    tunelab.triton.install(evaluations=50)
    call(kernel, 64)
    assert kernel.best_config.kwargs["BLOCK"] == 16
    call(kernel)
    assert (kernel.best_config, kernel.checked) == (LIST[1], "variants_agree")
    assert len(tunelab.load(kernel.folder).evaluations) == 3 and inspect.signature(triton.autotune) == signature
    tunelab.triton.uninstall()
    assert triton.runtime.Autotuner.run is run


def test_the_timing_of_a_subclass_decides():
    tunelab.triton.install()
    kernel = made(Backwards, LIST)
    call(kernel)
    assert kernel.best_config == LIST[2]


@pytest.mark.parametrize(
    ("exempt", "winner"), [({"other": "y"}, "none"), ({"double": ["y"]}, "idle"), ({"double": "*"}, "idle")]
)
@pytest.mark.filterwarnings("ignore:.*cannot win", "ignore:.*no majority")
def test_exemptions_go_by_the_kernels_name(exempt, winner):
    tunelab.triton.install(exempt=exempt)
    kernel = triton.autotune(faulty("none", "idle"), ["n"])(double)
    call(kernel)
    assert kernel.best_config.kwargs["FAULT"] == winner


def test_an_exemption_must_name_an_argument():
    tunelab.triton.install(exempt={"double": "z"})
    with pytest.raises(ValueError, match="`exempt` has `z`"):
        call(triton.autotune(LIST, ["n"])(double))


@pytest.mark.parametrize("program", [["sub/train.py"], ["-m", "sub.train"]])
def test_a_program_runs_unchanged(program):
    Path("sub").mkdir()
    Path("sub/train.py").write_text(f"""
import os, sys
print(__name__, sys.argv[1:], os.path.basename(sys.path[0]) == "sub")
sys.path.append({str(Path(__file__).parent)!r})
import stand_in, test_triton as t, triton
stand_in.install()
kernel = triton.autotune(t.faulty("none", "idle"), ["n"])(t.double)
t.call(kernel)
print(kernel.best_config.kwargs["FAULT"], kernel.checked)
assert os.path.isabs(__file__)
import atexit, pickle
class Own: pass
atexit.register(lambda: print(pickle.loads(pickle.dumps(Own)).__name__))
sys.exit(7)
""")
    words = [sys.executable, "-m", "tunelab.triton", "--exempt", "double:y", *program, "--jobs", "-m"]
    ended = subprocess.run(words, capture_output=True, text=True)
    expected = f"__main__ ['--jobs', '-m'] {len(program) == 1}\nidle nothing\nOwn\n"
    assert (ended.stdout, ended.returncode) == (expected, 7), ended.stderr
