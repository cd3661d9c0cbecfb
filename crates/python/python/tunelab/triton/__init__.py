"""A replacement for `triton.autotune` that searches, compiles in parallel, checks outputs and keeps its winners."""

from ._decorator import Autotuner, autotune
from ._install import install, uninstall
from ._tuned import NotTuned

__all__ = ["Autotuner", "NotTuned", "autotune", "install", "uninstall"]
