import kernel_tuner
import numpy
import pytest

import tunelab


@pytest.mark.filterwarnings("ignore")
def test_kernel_tuner_replays_with_our_strategy(command, recording):
    command("export", recording, "--format=cache", "--output=cache.json")
    cache = kernel_tuner.util.read_cache("cache.json")
    rows = {tuple(row[name] for name in cache["tune_params_keys"]) for row in cache["cache"].values()}
    times = [row["time"] for row in cache["cache"].values()]

    def found(**objective):
        results, _ = kernel_tuner.tune_kernel(
            cache["kernel_name"],
            f"__kernel void {cache['kernel_name']}() {{}}",
            cache["problem_size"],
            [],
            cache["tune_params"],
            restrictions=[f"({', '.join(cache['tune_params_keys'])}) in {rows}"],
            strategy=tunelab.kernel_tuner.Strategy(),
            strategy_options={"max_fevals": 0.5 * 120},
            cache="cache.json",
            simulation_mode=True,
            quiet=True,
            **objective,
        )
        return [result["time"] for result in results]

    fast, slow = found(), found(objective="time", objective_higher_is_better=True)
    assert len(fast) == len(slow) == 60
    assert numpy.median(fast) < numpy.quantile(times, 0.25) and numpy.median(slow) > numpy.quantile(times, 0.75)
