import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tunelab

SLOW = """
budget.evaluations = 40
[[problem]]
file = "slow.toml"
[[strategy]]
use = "random"
"""
SLOW_PROBLEM = """
space.parameters.X = "range(100)"
command.run = ["sleep", "0.05{X}"]
timing.launches = 1
"""


def test_the_quickstart_gives_frames_and_figures(root, command):
    quickstart = root / "experiments" / "quickstart.toml"
    results = tunelab.run(quickstart)
    ranking = json.loads(command("report", results.folder, "--json").stdout)["ranking"]
    assert list(results.ranking["AUC"][:-1]) == pytest.approx([line["auc"] for line in ranking])
    assert len(results.evaluations) == results.runs["evaluations"].sum()
    assert list(results.evaluations["BX"][:9]) == [each["BX"] for each in results.evaluations["configuration"][:9]]

    figure = tunelab.load("results/quickstart").figures["ranking"]
    assert "<svg" in figure._repr_svg_() and "&lt;svg" in results._repr_html_()
    figure.save("ranking.pdf")
    assert Path("ranking.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(KeyError, match="scores"):
        results.table("score")


def test_mistakes_are_pythons_exceptions(command):
    with pytest.raises(FileNotFoundError, match="`experiment`"):
        tunelab.run("absent.toml")
    with pytest.raises(FileNotFoundError, match="journal"):
        tunelab.load(".")
    Path("bad.toml").write_text("repeat = 3")
    with pytest.raises(ValueError, match="bad.toml:1"):
        tunelab.run("bad.toml")
    assert "bad.toml:1" in command("run", "bad.toml", status=2).stderr


@pytest.mark.parametrize(
    ("words", "last_words"),
    [
        (["-c", "import tunelab; tunelab.run('e.toml')"], "KeyboardInterrupt"),
        (["-m", "tunelab", "run", "e.toml"], "stop"),
    ],
)
def test_ctrl_c_stops_a_run_that_then_goes_on(words, last_words):
    Path("e.toml").write_text(SLOW)
    Path("slow.toml").write_text(SLOW_PROBLEM)
    journal = Path("results/e/journal.jsonl")
    process = subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not (journal.exists() and journal.read_text().count("evaluated") >= 3):
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert last_words in process.communicate(timeout=60)[1]

    before = list(tunelab.load("results/e").evaluations["time"])
    after = list(tunelab.run("e.toml").evaluations["time"])
    assert 3 <= len(before) < len(after) == 40
    assert after[: len(before)] == before


def test_a_notebook_sees_progress(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    Path("e.toml").write_text(SLOW)
    Path("slow.toml").write_text(SLOW_PROBLEM)
    tunelab.run("e.toml")
    assert "best so far" in capsys.readouterr().err


def test_cluster_jobs_start_this_interpreter(root, command):
    scripts = command("submit", root / "experiments" / "quickstart.toml", "--shards=2", "--dry-run").stdout
    assert f"{sys.executable} -P -m tunelab run" in scripts


def test_polars_has_the_tables_of_pandas(command):
    command("new", "experiment")
    results = tunelab.run("quickstart.toml")
    for name in ["evaluations", "runs", "ranking"]:
        ours, theirs = getattr(results.polars, name), getattr(results, name)
        assert (ours.columns, ours.height) == (list(theirs.columns), len(theirs))
    assert results.polars.runs["auc"].to_list() == pytest.approx(list(results.runs["auc"]))


def test_a_database_is_read_again_once_it_has_changed(root):
    text = (root / "crates" / "tunelab" / "tests" / "tuned.jsonl").read_text()
    Path("tuned.jsonl").write_text(text)
    database = tunelab.Database("tuned.jsonl")
    assert database.query("maxpy", type="GPU").configuration == {"SIMD_WIDTH": 4}
    Path("tuned.jsonl").write_text(text.replace("[4]", "[16]"))
    assert database.query("maxpy", type="GPU").configuration == {"SIMD_WIDTH": 16}
