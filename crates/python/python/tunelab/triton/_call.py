"""One call of a kernel, which can be repeated with any configuration."""

from collections.abc import Callable, Iterable
from typing import Any

from triton import Config, JITFunction
from triton.compiler.errors import CompilationError
from triton.runtime import Autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from ._accesses import tensors_among
from ._launch import by_name

QUANTILES = (0.5, 0.2, 0.8)


class Call:
    """`tuner` has the attributes of Triton's `Autotuner`. In Triton's interpreter, `jit` is None."""

    def __init__(self, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.tuner = tuner
        self.args = args
        self.kwargs = kwargs
        self.named = {**by_name(tuner, args), **kwargs}
        self.jit = tuner.fn
        while self.jit is not None and not isinstance(self.jit, JITFunction):
            self.jit = getattr(self.jit, "fn", None)

    @property
    def referee(self) -> Any:
        """The user's own way of timing, if there is one: `do_bench`, or the method of a subclass."""
        method = getattr(type(self.tuner), "_bench", Autotuner._bench)
        return self.tuner._do_bench if method is Autotuner._bench else method

    def ask_referee(self, config: Config) -> Any:
        if self.referee is self.tuner._do_bench:
            timed = self.referee(lambda: self.launch(config), quantiles=QUANTILES)
        else:
            timed = self.tuner._bench(*self.args, config=config, **self.kwargs)
        return timed[0] if isinstance(timed, list | tuple) or len(getattr(timed, "shape", ())) > 0 else timed

    def launch(
        self, config: Config, around: Callable[[Callable[[], object]], Any] | None = None, warmup: bool = False
    ) -> Any:
        """Launches between the hooks. `around` gets the bare launch to make."""
        tuner, arguments = self.tuner, self._configured(config)
        tuner.pre_hook(self._given_to_hook(arguments, tuner.user_defined_pre_hook))
        failure = None
        try:
            return self._run(config, warmup) if around is None else around(lambda: self._run(config, warmup))
        except Exception as error:
            failure = error
            raise
        finally:
            tuner.post_hook(self._given_to_hook(arguments, tuner.user_defined_post_hook), exception=failure)

    def reset(self, config: Config) -> None:
        """Readies the arguments for the caller's own launch."""
        self.tuner.pre_hook(
            self._given_to_hook(self._arguments(config), self.tuner.user_defined_pre_hook), reset_only=True
        )

    def compile(self, config: Config) -> Any:
        """Touches no tensor, unless the configuration's own hook does."""
        self._configured(config)
        return self._run(config, warmup=True)

    def can_load(self, config: Config) -> bool:
        try:
            if (kernel := self.compile(config)) is not None:
                # Making its launcher loads it, and holds it against the device's limits.
                kernel[(1, 1, 1)]
        except (OutOfResources, CompilationError, PTXASError):
            return False
        return True

    def tensors_in(self, names: Iterable[str]) -> dict[str, Any]:
        """The tensors within these arguments, or with these names."""
        names = set(names)
        tensors = tensors_among({name: value for name, value in self.named.items() if name in self.tuner.arg_names})
        return {
            inner: tensor
            for inner, tensor in tensors.items()
            if any(inner == name or inner.startswith(f"{name}[") for name in names)
        }

    def _arguments(self, config: Config) -> dict[str, Any]:
        return {**self.named, **config.all_kwargs()}

    def _configured(self, config: Config) -> dict[str, Any]:
        """The arguments after the configuration's own hook. As in Triton, the hooks of one launch share them."""
        arguments = self._arguments(config)
        if config.pre_hook:
            config.pre_hook(arguments)
        return arguments

    def _run(self, config: Config, warmup: bool) -> Any:
        return self.tuner.fn.run(*self.args, **{**self.kwargs, **config.all_kwargs(), "warmup": warmup})

    def _given_to_hook(self, arguments: dict[str, Any], is_users: bool) -> dict[str, Any]:
        """Triton's own hooks take each argument that they reset or restore for one tensor."""
        listed = [] if is_users else [*self.tuner.reset_to_zero, *self.tuner.restore_value]
        others = [name for name in listed if not hasattr(arguments.get(name), "clone")]
        return (
            arguments | {name: _Tensors(self.tensors_in([name]).values()) for name in others} if others else arguments
        )


class _Tensors:
    """Any number of tensors that act as one."""

    def __init__(self, tensors: Iterable[Any]) -> None:
        self._tensors = list(tensors)

    def zero_(self) -> None:
        for tensor in self._tensors:
            tensor.zero_()

    def clone(self) -> "_Tensors":
        return _Tensors(tensor.clone() for tensor in self._tensors)

    def copy_(self, other: "_Tensors") -> None:
        for tensor, source in zip(self._tensors, other._tensors, strict=True):
            tensor.copy_(source)
