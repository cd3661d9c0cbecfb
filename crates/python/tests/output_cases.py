"""One table of outputs with their verdicts, which every back end is held to: here, and by the tests on a GPU."""

import warnings
from dataclasses import dataclass

import numpy
import triton
import triton.language as tl

import tunelab
from tunelab.triton import autotune

COUNT = 4096
INDEX = numpy.arange(COUNT)
NORMAL, NOISE = numpy.random.default_rng(0).normal(size=(2, COUNT))
MASKED = numpy.where(INDEX % 2, -1e9, NORMAL)
NEAR_1000 = 1000 + NORMAL
IS_SMALL = INDEX % 5 < 2
TWO_SCALES = (1 + INDEX) * numpy.where(IS_SMALL, 1e-6, 1)
UNDERFLOWING = numpy.where(IS_SMALL, 1e-40 * (1 + INDEX % 50), 1 + abs(NORMAL))


@dataclass
class Case:
    """A variant leaves `found` where the output held `before`. It gets one status against a reference that gives
    `expected`, and another against a baseline that does."""

    expected: object
    found: object
    statuses: tuple[str, str]
    dtype: str = "float32"
    before: object = 0

    def arrays(self):
        return [(each + 0 * INDEX).astype(self.dtype) for each in [self.expected, self.found, self.before]]


def but_one(values, other):
    return numpy.where(INDEX == 3001, other, values)


RIGHT, WRONG, SET_ASIDE, LOOSER = ("ok", "ok"), ("incorrect", "differs"), ("differs", "differs"), ("incorrect", "ok")
CASES = {
    "equal": Case(NORMAL, NORMAL, RIGHT),
    "a reordered sum": Case(NORMAL, NORMAL + 1e-5 * NOISE, RIGHT),
    "TF32": Case(NORMAL, NORMAL * (1 - 7e-4) + 4e-4 * NOISE, LOOSER),
    "one percent off": Case(1 + abs(NORMAL), 1.01 * (1 + abs(NORMAL)), WRONG),
    "one number skipped": Case(2 + abs(NORMAL), but_one(2 + abs(NORMAL), 0), WRONG),
    "one NaN": Case(NORMAL, but_one(NORMAL, numpy.nan), WRONG),
    "NaN where it is expected": Case(but_one(NORMAL, numpy.nan), but_one(NORMAL, numpy.nan), RIGHT),
    "a number for infinity": Case(but_one(NORMAL, numpy.inf), but_one(NORMAL, 3e38), WRONG),
    "garbage beside a mask": Case(MASKED, numpy.where(INDEX % 2, -1e9, 12345), WRONG),
    "rounding beside a mask": Case(MASKED, MASKED + 1e-5 * NOISE, RIGHT),
    "a small step left out": Case(NEAR_1000 + 0.5, NEAR_1000, WRONG, before=NEAR_1000),
    "a small step rounded": Case(NEAR_1000 + 0.5, NEAR_1000 + 0.5 + 2e-4 * NOISE, RIGHT, before=NEAR_1000),
    "small numbers zeroed": Case(TWO_SCALES, numpy.where(IS_SMALL, 0, TWO_SCALES), SET_ASIDE),
    "small numbers halved": Case(TWO_SCALES, TWO_SCALES / (1 + IS_SMALL), SET_ASIDE),
    "subnormal numbers flushed": Case(UNDERFLOWING, numpy.where(IS_SMALL, 0, UNDERFLOWING), ("differs", "ok")),
    "written in part": Case(numpy.where(IS_SMALL, NORMAL, 7), numpy.where(IS_SMALL, NORMAL, 7), RIGHT, before=7),
    "halves rounded": Case(NORMAL, NORMAL + 1e-3 * NOISE, RIGHT, "float16"),
    "halves a tenth off": Case(NORMAL, 1.1 * NORMAL, WRONG, "float16"),
    "doubles rounded": Case(NORMAL, NORMAL + 1e-13 * NOISE, RIGHT, "float64"),
    "doubles as floats": Case(NORMAL, NORMAL + 1e-7 * NOISE, WRONG, "float64"),
    "equal integers": Case(INDEX + 1, INDEX + 1, RIGHT, "int32"),
    "a large integer off by one": Case(2**60 + INDEX, but_one(2**60 + INDEX, 2**60 + 3002), WRONG, "int64"),
}

BYTEWISE = {
    "opencl": "kernel void pick(global uchar* a, global uchar* b, global uchar* y) { int i = get_global_id(0); ",
    "cuda": "__global__ void pick(char* a, char* b, char* y) { int i = blockIdx.x * blockDim.x + threadIdx.x; ",
}


@triton.jit
def pick(a, b, y, CASE: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, tl.load((b if CASE else a) + at))


def status_of_second(rows):
    statuses = dict(zip(rows["CASE"], rows["status"], strict=True))
    assert statuses[0] == "ok"
    return statuses[1]


def in_kernel(case, has_reference, language):
    arrays = case.arrays()
    with warnings.catch_warnings(action="ignore"):
        result = tunelab.tune_kernel(
            "pick",
            BYTEWISE[language] + "y[i] = CASE ? b[i] : a[i]; }",
            arguments=arrays,
            answer=[None, None, arrays[0]] if has_reference else None,
            parameters={"CASE": [0, 1]},
            global_size=arrays[0].nbytes,
            launches=1,
            progress=False,
        )
    return status_of_second(result.results.evaluations)


def in_triton(case, has_reference, tensor):
    """`tensor` makes one of an array."""
    check = {"reference": lambda given: {"y": given["a"]}} if has_reference else {}
    kernel = autotune({"CASE": [0, 1]}, [], restore_value=["y"], **check)(pick)
    with warnings.catch_warnings(action="ignore"):
        kernel[(COUNT // 256,)](*map(tensor, case.arrays()))
    return status_of_second(tunelab.load(kernel.folder).evaluations)
