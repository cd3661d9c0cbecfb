"""Measures the whole space of a Triton kernel on a GPU, with every output checked, into a result folder."""

import argparse
import shutil
from pathlib import Path

from triton_kernels import CASES

from tunelab.triton import autotune


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("kernel", choices=CASES)
    arguments.add_argument("--out", type=Path, required=True)
    given = arguments.parse_args()
    case = CASES[given.kernel]
    kernel = autotune(
        case.parameters,
        case.key,
        reset_to_zero=case.zeroed,
        constraints=case.constraint,
        reference=case.reference,
        strategy="exhaustive",
    )(case.kernel)
    kernel[case.grid](**case.arguments())
    assert kernel.folder is not None
    # A folder that stayed in the cache would be reused, and not measured again.
    shutil.move(kernel.folder, given.out)


if __name__ == "__main__":
    main()
