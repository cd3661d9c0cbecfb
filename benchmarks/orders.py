"""Measures what strategies gain from knowing a loop order as a permutation.

    python benchmarks/orders.py

It replays the recording of experiments/problems/loops.toml as it is, and with a meaningless label for each order.
"""

import csv
import gzip
import json
import random

from harness import ROOT, Tunelab, parser

RECORDING = ROOT / "experiments" / "recordings" / "orders" / "loops-epyc.json.gz"
STRATEGIES = ["auto", "bayesian", "forest", "tpe", "annealing", "genetic", "random"]
EVALUATIONS = 50
REPEATS = 200


def main() -> None:
    options = parser(__doc__, ["compare"]).parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    recording = json.loads(gzip.decompress(RECORDING.read_bytes()))
    orders = sorted({row["values"][0] for row in recording["rows"]})
    numbers = random.Random(0).sample(range(len(orders)), len(orders))
    spellings = {
        "permutation": {order: order for order in orders},
        "labels": {order: f"order{number}" for order, number in zip(orders, numbers, strict=True)},
    }
    experiment = f"seed = 7310\nrepeats = {REPEATS}\nbudget.evaluations = {EVALUATIONS}\n"
    for name, spelt in spellings.items():
        table = (options.out / f"{name}.csv").resolve()
        with table.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*recording["parameter_names"], "time"])
            for row in recording["rows"]:
                order, *tiles = row["values"]
                writer.writerow([spelt[order], *tiles, row["time"]])
        experiment += f"[[problem]]\nreplay = {json.dumps(str(table))}\n"
    experiment += "".join(f'[[strategy]]\nuse = "{name}"\n' for name in STRATEGIES)

    tunelab = Tunelab(options.tunelab, options.out)
    tunelab.compare("orders", experiment)
    for line in tunelab.table("orders", "scores"):
        print(*line.values())


if __name__ == "__main__":
    main()
