"""The package as a whole: its stubs, its docstrings and the manual's examples."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tunelab


def test_the_stubs_match_the_library():
    Path("unchecked").write_text("tunelab._native.__all__\n")
    words = ["-m", "mypy.stubtest", "tunelab._native", "--allowlist=unchecked", "--mypy-config-file=mypy.ini"]
    Path("mypy.ini").write_text("[mypy]\nignore_missing_imports = true\nfollow_imports = silent\n")
    ended = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout


def test_all_that_is_public_is_documented():
    items = [getattr(module, name) for module in [tunelab, tunelab.blocks] for name in module.__all__]
    classes = [item for item in items if inspect.isclass(item)]
    members = [member for item in classes for name, member in vars(item).items() if not name.startswith("_")]
    assert [item for item in items + members if not item.__doc__ and item is not None] == []


def test_importing_needs_no_other_package():
    script = "import sys, tunelab; print({'numpy', 'pandas', 'triton', 'optuna', 'kernel_tuner'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("page", ["python.md", "optuna.md", "requests.md", "write-a-strategy.md"])
def test_the_manual_runs(root, page):
    """A block with a `title` is written as that file, and a block of the kind `sh python` is run."""
    scripts = 0
    for kind, content in re.findall(r"```(.*?)\n(.*?)```", (root / "docs" / page).read_text(), re.DOTALL):
        if title := re.search(r'title="(.*)"', kind):
            Path(title[1]).write_text(content)
        elif kind == "sh python":
            own_command = f'tunelab() {{ "{sys.executable}" -m tunelab "$@"; }}\n'
            ended = subprocess.run(["sh", "-ec", own_command + content], capture_output=True, text=True)
            assert ended.returncode == 0, ended.stderr
            scripts += 1
    assert scripts
