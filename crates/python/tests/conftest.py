import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUNELAB_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TUNELAB_LOCK_DIR", str(tmp_path))


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def recording():
    return ROOT / "experiments" / "recordings" / "sgemm-h100.json.gz"


@pytest.fixture
def command():
    """Runs the package's own command line, which must end with `status`."""

    def run(*words, status=0):
        ended = subprocess.run([sys.executable, "-m", "tunelab", *map(str, words)], capture_output=True, text=True)
        assert ended.returncode == status, ended.stderr
        return ended

    return run
