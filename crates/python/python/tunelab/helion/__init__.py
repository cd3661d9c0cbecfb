"""A search for Helion kernels: `@helion.kernel(autotuner_fn=tunelab.helion.autotuner)`."""

from ._autotuner import Autotuner, autotuner

__all__ = ["Autotuner", "autotuner"]
