"""Runs OpenTuner's own search, through its interface for programs that measure by themselves."""

import logging
import math
import random
from typing import Any
from unittest import mock

from tunelab_strategy import Configuration, Run

# The bandit is OpenTuner's default.
TECHNIQUES = {"bandit": "AUCBanditMetaTechniqueA"}
# After so many suggestions in a row that bring nothing new, it is told of a random new configuration.
MOST_FRUITLESS = 20


def opentuner(run: Run, name: str) -> None:
    """Numbers are ordered by their place in the sorted list, and an invalid suggestion is repaired."""
    import numpy
    import opentuner
    from opentuner.api import TuningRunManager
    from opentuner.measurement.interface import DefaultMeasurementInterface
    from opentuner.search import manipulator

    random.seed(run.seed)
    numpy.random.seed(run.seed % 2**32)
    lists: dict[str, list[Any]] = dict(run.parameters)
    space = manipulator.ConfigurationManipulator()
    for parameter, values in run.parameters.items():
        if len(values) > 2 and all(isinstance(value, int | float) for value in values):
            lists[parameter] = sorted(lists[parameter])
            space.add_parameter(manipulator.IntegerParameter(parameter, 0, len(values) - 1))
        else:
            space.add_parameter(manipulator.EnumParameter(parameter, range(len(values))))

    # One result at a time, as other peers get them, and no files.
    flags = ["--technique", TECHNIQUES[name], "--parallelism", "1", "--database", "sqlite://", "--no-dups"]
    arguments = opentuner.default_argparser().parse_args(flags)
    vars(arguments).update(run.options)
    interface = DefaultMeasurementInterface(
        args=arguments, manipulator=space, project_name="tunelab", program_name="problem", program_version="1"
    )
    logging.disable(logging.CRITICAL)
    with mock.patch("opentuner.tuningrunmain.init_logging"):
        manager = TuningRunManager(interface, arguments)

    def places_of(configuration: Configuration) -> dict[str, int]:
        return {parameter: lists[parameter].index(value) for parameter, value in configuration.items()}

    fruitless = 0
    while True:
        if fruitless >= MOST_FRUITLESS:
            manager.search_driver.seed_cfgs.append(places_of(run.sample()))
        fruitless += 1
        if (wanted := manager.get_next_desired_result()) is None:
            continue
        suggested = {parameter: lists[parameter][place] for parameter, place in wanted.configuration.data.items()}
        result = run.evaluate(run.repair(suggested))
        fruitless *= result.is_repeat
        state, loss = ("ERROR", math.inf) if result.loss is None else ("OK", result.loss)
        manager.report_result(wanted, opentuner.Result(state=state, time=loss))
