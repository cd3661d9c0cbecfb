import os
from pathlib import Path

import numpy
import pytest

import tunelab

SOURCE = """
__kernel void saxpy(float a, __global const float* x, __global float* y, int n) {
    for (int k = 0; k < WPT; k++) {
        int i = get_global_id(0) * WPT + k;
        if (i < n - (WPT == 4)) y[i] += a * x[i];
    }
}
"""
X, Y = numpy.random.default_rng(0).random((2, 1000), dtype=numpy.float32)


def tune(**changes):
    keywords = {
        "arguments": [numpy.float32(2), X, Y, 1000],
        "answer": [None, None, 2.0 * X.astype(float) + Y, None],
        "parameters": {"BS": [8, 32], "WPT": [1, 2, 4]},
        "constraints": [lambda BS, WPT: BS * WPT != 64],
        "grid": "ceil(1000 / (BS * WPT))",
        "block": "BS",
        "launches": 2,
    }
    return tunelab.tune_kernel("saxpy", changes.pop("source", SOURCE), **{**keywords, **changes})


def test_a_wrong_variant_never_wins_and_the_arrays_stay(command):
    before = Y.copy()
    result = tune(out="out", db="tuned.jsonl", size=1000, metrics={"rate": "1000 / time"}, evaluations=4)
    assert result.verified and result.configuration["WPT"] != 4 and result.metrics["rate"] > 0
    assert result.interval[0] <= result.objective <= result.interval[1]
    assert (Y == before).all()
    assert tunelab.Database("tuned.jsonl").query("saxpy", size=1000, device=0).configuration == result.configuration
    with pytest.raises(RuntimeError, match="saxpy"):
        tunelab.Database("tuned.jsonl").query("sapxy")

    command("tune", "out/problem.toml", "--out=out", "--launches=2")
    rows = tunelab.load("out").evaluations
    assert sorted(zip(rows["WPT"], rows["status"], strict=True)) == [
        (1, "ok"),
        (1, "ok"),
        (2, "ok"),
        (4, "incorrect"),
        (4, "incorrect"),
    ]


def test_a_pick_from_a_front():
    several = {"metrics": {"items": "BS"}, "minimise": "time", "maximise": "items"}
    result = tune(**several, pick="items")
    assert result.configuration == result.front[-1]["configuration"] == {"BS": 32, "WPT": 1}
    with pytest.raises(TypeError, match="`pick`"):
        tune(**several)


def test_other_arrays_do_not_resume_a_folder():
    tune(out="out", evaluations=1, parameters={"BS": [8], "WPT": [1]})
    problem = Path("out/problem.toml").read_text()
    with pytest.raises(ValueError, match="restart"):
        tune(out="out", evaluations=1, parameters={"BS": [8], "WPT": [1]}, answer=[None, None, X, None])
    assert Path("out/problem.toml").read_text() == problem


def test_a_users_own_problem_file_is_not_overwritten():
    Path("problem.toml").write_text("mine")
    with pytest.raises(FileExistsError):
        tune(out=".")
    assert Path("problem.toml").read_text() == "mine"


def test_a_temporary_folder_lasts_as_long_as_its_results():
    Path("saxpy.cl").write_text(SOURCE)
    result = tune(source="saxpy.cl", answer=None, evaluations=1)
    folder = result.results.folder
    assert not result.verified and folder.exists()
    del result
    assert not folder.exists()


def test_complex_and_boolean_arrays_arrive():
    source = """__kernel void pick(__global const uchar* on, float2 add, __global float2* z) {
        if (on[get_global_id(0)]) z[get_global_id(0)] += add;
    }"""
    on, z = X.reshape(10, 100) > 0.5, (X + 1j * Y).reshape(10, 100)
    arguments = {"arguments": [on, numpy.complex64(1 + 2j), z], "answer": [None, None, z + on * (1 + 2j)]}
    assert tunelab.tune_kernel("pick", source, parameters={"A": [1]}, global_size=1000, **arguments).verified


def test_nothing_that_works_is_an_error():
    with pytest.raises(RuntimeError, match="no variant of `saxpy` worked"):
        tune(parameters={"BS": [8], "WPT": [4]})


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="there is a driver")
def test_a_cuda_text_asks_for_the_cuda_driver():
    with pytest.raises((ValueError, RuntimeError), match="CUDA"):
        tune(source="__global__ void saxpy(float a, const float* x, float* y, int n) {}")


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({"arguments": [2.0, list(X), Y, 1000]}, TypeError, r"arguments\[1\]"),
        ({"arguments": [2.0, X[::2], Y, 1000]}, ValueError, r"arguments\[1\].*order"),
        ({"arguments": [2.0, X.astype(object), Y, 1000]}, TypeError, r"arguments\[1\].*dtype"),
        ({"arguments": [2.0, X.astype(">f4"), Y, 1000]}, TypeError, r"arguments\[1\].*dtype"),
        ({"arguments": [2.0, X.astype(float), Y, 1000]}, ValueError, r"arguments\[1\].*astype"),
        ({"answer": [None, None, Y]}, ValueError, "`answer` has 3"),
        ({"answer": [None, None, Y[:5], None]}, ValueError, r"answer\[2\].*shape"),
        ({"answer": [Y, None, None, None]}, ValueError, r"answer\[0\]"),
        ({"answer": [None, None, Y, None]}, ValueError, "nothing"),
        ({"grid": "N // BS"}, ValueError, "`N`"),
        ({"problem_size": 1000}, TypeError, "`problem_size`"),
        ({"source": "absent.cl"}, FileNotFoundError, "`source`"),
        ({"language": "hip"}, ValueError, "`language`"),
        ({"metrics": {"rate": object()}}, TypeError, "`metrics"),
    ],
)
def test_mistakes_are_named(changes, kind, words):
    with pytest.raises(kind, match=words):
        tune(**changes)
