"""Writes a tunelab strategy in Python. tunelab puts this module on the path of every strategy that it starts.

from tunelab_strategy import Run

run = Run()
while True:  # the program ends when the run does
    result = run.evaluate(run.sample())
"""

import functools
import json
import os
import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Any

PROTOCOL = 1

Value = bool | int | float | str | None
Configuration = dict[str, Value]


@dataclass(frozen=True)
class Result:
    """What evaluating a configuration gave. `loss` is always minimised, and is None for a failure.

    With several objectives, `losses` has each one's, and `loss` is the sum of their logarithms.
    `samples` and `launches` are this request's. `mean_loss` and `total_launches` cover all of its configuration's.
    On a problem with many sizes, `size_losses` has the loss at each.
    """

    configuration: Configuration
    status: str
    loss: float | None
    cost_s: float
    metrics: dict[str, float]
    is_repeat: bool
    losses: list[float] = field(default_factory=list)
    samples: list[float] = field(default_factory=list)
    launches: int = 1
    size: Configuration | None = None
    compile_only: bool = False
    mean_loss: float | None = None
    total_launches: int = 1
    size_losses: list[float | None] = field(default_factory=list)


@dataclass(frozen=True)
class Prior:
    """Measurements from elsewhere: where they come from, and each configuration with its loss."""

    name: str
    device: dict[str, str]
    size: list[int]
    constants: dict[str, Value]
    losses: list[tuple[Configuration, float | None]]


class Run:
    """The search that this process serves. Anything printed from now on goes to standard error.

    One that `recommends` is scored on what it has last given to `recommend`.
    """

    def __init__(self, recommends: bool = False) -> None:
        sys.stdout.flush()
        self._channel = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        self._results: deque[Result] = deque()
        self._is_asked = False
        start = self._receive()
        self._send("ready", protocol=PROTOCOL, recommends=recommends)
        self._recommends = recommends
        self._recommendation: Configuration | None = None
        self._priors: list[dict[str, Any]] = start["priors"]
        self.parameters: dict[str, list[Value]] = {each["name"]: each["values"] for each in start["parameters"]}
        self.count: int | None = None if start["count"] is None else int(start["count"])
        self.budget: dict[str, float] = start["budget"]
        self.in_flight: int = start["in_flight"]
        self.objectives: int = start["objectives"]
        self.seed: int = start["seed"]
        self.options: dict[str, Any] = start["options"]
        self.offers: dict[str, Any] = start["offers"]
        problem = start["problem"]
        self.name: str = problem["name"]
        self.device: dict[str, str] = problem["device"]
        self.limits: dict[str, Any] = problem["limits"]
        self.constants: dict[str, Value] = problem["constants"]
        self.sizes: list[Configuration] = problem["sizes"]
        self.weights: list[float] = problem["weights"]
        self.default: Configuration | None = problem["default"]
        self.constraints: list[str] = problem["constraints"]
        self.source: str = problem["source"]
        self.progress = 0.0
        self.launches = 0
        self.has_evaluations_left = True

    @functools.cached_property
    def priors(self) -> list[Prior]:
        def losses(number: int) -> list[tuple[Configuration, float | None]]:
            return [tuple(pair) for pair in self._query("prior", number=number)]

        return [Prior(**origin, losses=losses(number)) for number, origin in enumerate(self._priors)]

    def evaluate(self, configuration: Configuration, **request: Any) -> Result:
        """Proposes a valid configuration and waits for its result. One that is already known costs nothing.

        The keywords are those of `propose`.
        """
        self.propose(configuration, **request)
        while (result := self.next_result()).configuration != configuration:
            pass
        return result

    def propose(
        self,
        configuration: Configuration,
        *,
        launches: int | None = None,
        size: Configuration | None = None,
        compile_only: bool = False,
    ) -> None:
        """Proposes without waiting for the result, so that up to `in_flight` are evaluated at once.

        It can ask for so many more `launches`, for the result at one of `sizes`, or for a compile alone.
        """
        self._await_question()
        self._answer("evaluate", configuration=configuration, launches=launches, size=size, compile_only=compile_only)

    def recommend(self, configuration: Configuration | None) -> None:
        """Says which configuration it would now hand to a user. None stands for the best mean so far."""
        if not self._recommends:
            raise RuntimeError("`recommend` needs a run that was made with `Run(recommends=True)`")
        self._recommendation = configuration

    def next_result(self) -> Result:
        """Waits for any result. A resumed run can also be told of configurations that it never proposed."""
        while not self._results:
            if self._is_asked:
                self._answer("wait")
            self._take_message()
        return self._results.popleft()

    def sample(self) -> Configuration:
        """A random valid configuration that is neither evaluated nor pending."""
        configuration: Configuration = self._query("sample")
        return configuration

    def is_valid(self, configuration: Configuration) -> bool:
        return bool(self._query("is_valid", configuration=configuration))

    def repair(self, configuration: Configuration) -> Configuration:
        """The valid configuration that changes the fewest of these values."""
        repaired: Configuration = self._query("repair", configuration=configuration)
        return repaired

    def neighbours(self, configuration: Configuration) -> list[Configuration]:
        """The valid configurations that differ in one parameter."""
        return list(self._query("neighbours", configuration=configuration))

    def rows(self) -> list[tuple[Value, ...]]:
        """The values of every valid configuration, in a space of at most 2,000,000."""
        return [tuple(row) for row in self._query("rows")]

    def finish(self) -> None:
        """Ends the run before its budget is spent."""
        self._await_question()
        self._answer("done")
        while True:
            self._take_message()

    def _query(self, kind: str, **content: Any) -> Any:
        self._await_question()
        self._send(kind, **content)
        return self._receive()["answer"]

    def _await_question(self) -> None:
        while not self._is_asked:
            self._take_message()

    def _answer(self, kind: str, **content: Any) -> None:
        self._is_asked = False
        self._send(kind, **content)

    def _take_message(self) -> None:
        message = self._receive()
        if message["type"] == "ask":
            self._is_asked, self.progress = True, message["progress"]
            self.launches, self.has_evaluations_left = message["launches"], message["has_evaluations_left"]
        elif message["type"] == "recommend":
            self._send("recommendation", configuration=self._recommendation)
        elif message["type"] == "tell":
            self._results.append(Result(**{name: message[name] for name in Result.__annotations__}))

    def _send(self, kind: str, **content: Any) -> None:
        print(json.dumps({"type": kind, **content}), file=self._channel, flush=True)

    @staticmethod
    def _receive() -> dict[str, Any]:
        line = sys.stdin.buffer.readline()
        if not line:
            sys.exit(0)
        message: dict[str, Any] = json.loads(line)
        return message
