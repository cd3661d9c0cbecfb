"""What Kernel Tuner's own examples pass to `tune_kernel` and `run_kernel`."""

import inspect
import math
import random
from pathlib import Path

import kernel_tuner
import numpy
import pyopencl
import pytest

import tunelab
from tunelab._functions import Domain, whole_text

SOURCE = """
__kernel void scale(__global float* y, __global const float* x, int n) {
    for (int i = get_global_id(0); i < n; i += grid_size_x * block_size_x) y[i] = FACTOR * x[i];
}"""
X = numpy.arange(1, 257, dtype="float32")
ARGUMENTS = [0 * X, X, numpy.int32(X.size)]
ANSWER = [3 * X, None, None]


def tune(source=SOURCE, parameters=None, size=64, arguments=ARGUMENTS, **keywords):
    keywords = {"answer": ANSWER, "launches": 2, "jobs": 1, **keywords}
    parameters = parameters or {"block_size_x": [16], "FACTOR": [2, 3]}
    return tunelab.tune_kernel("scale", source, size, arguments, parameters, **keywords)


def statuses(result, name):
    rows = result.results.evaluations
    return dict(zip(rows[name], rows["status"], strict=True))


def test_run_kernel_gives_what_kernel_tuners_does():
    given = ("scale", SOURCE, 64, [numpy.zeros((16, 16), "float32"), *ARGUMENTS[1:]], {"block_size_x": 32, "FACTOR": 3})
    ours, theirs = tunelab.run_kernel(*given), kernel_tuner.run_kernel(*given)
    assert all(numpy.array_equal(one, other) for one, other in zip(ours, theirs, strict=True))
    assert ours[0][15, 15] == 768 and not given[3][0].any()
    with pytest.raises(RuntimeError, match="compile(.|\n)*FACTOR"):
        tunelab.run_kernel("scale", SOURCE, 256, ARGUMENTS)


def test_verify_judges_each_variant_once():
    calls = []

    def verify(answer, outputs, atol):
        calls.append((atol, outputs[1:]))
        return numpy.isclose(outputs[0].sum(), answer[0], atol=atol)

    keywords = {"answer": [3 * X.sum(), None, None], "atol": 0.5, "out": "out"}
    result = tune(verify=verify, **keywords)
    assert (statuses(result, "FACTOR"), result.checked) == ({2: "incorrect", 3: "ok"}, "reference")
    assert calls == [(0.5, [None, None])] * 2
    with pytest.raises(ValueError, match="the function that verifies"):
        tune(verify=lambda answer, outputs: True, **keywords)


@pytest.mark.parametrize(("verify", "kind"), [(lambda *_: 1 / 0, ZeroDivisionError), (lambda *_: None, TypeError)])
def test_a_mistake_in_verify_is_raised(verify, kind):
    with pytest.raises(kind):
        tune(verify=verify)


def test_a_function_writes_the_source_and_the_command_line_can_go_on(command):
    def generate(values):
        return SOURCE.replace("FACTOR", {"sum": "(1 + 2)", "plain": "3", "bad": "4"}[values.copy()["style"]])

    result = tune(generate, {"block_size_x": [16], "style": ["bad", "sum", "plain"]}, out="out", evaluations=2)
    assert len(result.results.evaluations) == 2
    command("tune", "out/problem.toml", "--out=out", "--launches=2")
    rows = tunelab.load("out").evaluations
    assert dict(zip(rows["style"], rows["status"], strict=True)) == {"bad": "incorrect", "sum": "ok", "plain": "ok"}


@pytest.mark.filterwarnings("error")
def test_a_list_of_sources_and_defines():
    Path("parts").mkdir()
    Path("parts/factor.h").write_text("#define FACTOR (WHOLE + PART)\n")
    defines = {"WHOLE": lambda values: len(values["word"]), "PART": "HALF * 2", "HALF": 0.5, "word": "word"}
    source = ['#include "factor.h"\n' + SOURCE, "parts/factor.h"]
    result = tune(source, {"block_size_x": [16], "word": ["a", "ab"]}, defines=defines)
    assert statuses(result, "word") == {"a": "incorrect", "ab": "ok"}
    with pytest.raises(ValueError, match="`FACTOR` is a constant or a parameter"):
        tune(defines={"FACTOR": 3})


def test_sizes_and_metrics_are_functions():
    metrics = {
        "GB/s": lambda values: 8e-6 * X.size * values["FACTOR"] / values["time"],
        "root": lambda values: numpy.sqrt(numpy.float64(4) * values["GB/s"]),
        "short": lambda values: round(values["GB/s"], 2) + numpy.round(values["time"], 4),
    }
    result = tune(
        parameters={"block_size_x": [16], "FACTOR": [0, 2, 3]},
        constraints="FACTOR > 0",
        size=lambda values: (576 // values["FACTOR"], 1),
        grid_div_x=lambda values: 2 * values["block_size_x"],
        metrics=metrics,
        maximise="GB/s",
    )
    assert result.launch["launches"][0]["global"] == [96, 1, 1]
    for row in result.results.evaluations.query("status == 'ok'").to_dict("records"):
        assert [row[name] for name in metrics] == pytest.approx([metric(row) for metric in metrics.values()])
    for metric in [lambda values: max(values["time"], 1), lambda values: math.sqrt(values["time"])]:
        with pytest.raises(TypeError, match="`time`; write it as an expression"):
            tune(metrics={"odd": metric})


@pytest.mark.parametrize("seed", range(5))
def test_a_functions_expression_gives_its_values(seed):
    generator = random.Random(seed)
    lists = {"a": list(range(generator.randint(1, 40))), "b": ["x", "y", "it's"], "c": [True, False]}
    table = {tuple(each.values()): generator.randrange(4) for each in tunelab.Space(lists)}

    def function(values):
        return table[values["a"], values["b"], values["c"]] if values["c"] else 9

    expression = Domain(lists, (), {}).expression("it", function, whole_text)
    for value in {*table.values(), 9} & {function(each) for each in tunelab.Space(lists)}:
        expected = [each for each in tunelab.Space(lists) if function(each) == value]
        assert sorted(map(str, tunelab.Space(lists, f"{expression} == {value}"))) == sorted(map(str, expected))


def test_structs_and_local_memory():
    source = """
    typedef struct { float mass; int kind; } Body;
    typedef struct { float low, high; } Pair;
    __kernel void scale(__global Pair* out, __global const Body* in, Body extra, __local float* scratch) {
        int i = get_global_id(0), own = get_local_id(0);
        scratch[own] = in[i].mass * in[i].kind;
        out[i].low = scratch[own] + 1e-6f;
        out[i].high = FACTOR * extra.mass * extra.kind;
    }"""
    bodies = numpy.array([(1.5, 2)] * 64, [("mass", "float32"), ("kind", "int32")])
    pairs = numpy.array([(3, 9)] * 64, [("low", "float32"), ("high", "float32")])
    arguments = [numpy.zeros_like(pairs), bodies, bodies[0], pyopencl.LocalMemory(64)]
    result = tune(source, arguments=arguments, answer=[pairs, None, None, None])
    assert statuses(result, "FACTOR") == {2: "incorrect", 3: "ok"}
    outputs = tunelab.run_kernel("scale", source, 64, arguments, {"block_size_x": 16, "FACTOR": 1})
    assert outputs[0]["high"][5] == 3 and (outputs[1] == bodies).all()
    with pytest.raises(TypeError, match="needs `verify`"):
        tune(source, arguments=arguments, answer=[None, bodies, None, None])


@pytest.mark.parametrize("function", ["tune_kernel", "run_kernel"])
def test_each_keyword_of_kernel_tuner_is_taken_or_has_a_counterpart(function):
    ours, theirs = (inspect.signature(getattr(module, function)).parameters for module in (tunelab, kernel_tuner))
    for keyword in theirs.keys() - ours.keys():
        with pytest.raises(TypeError, match=f"`{keyword}`; (?!did you mean)"):
            getattr(tunelab, function)("scale", SOURCE, **{keyword: None})


def test_none_among_the_values_is_named():
    with pytest.raises(ValueError, match="`FACTOR` has the value None"):
        tune(parameters={"FACTOR": [None, 3]})
