"""Builds the manual as a searchable site in target/manual, and fails if a link or its heading is missing.

The README's table of pages is the site's menu. Rust's reference is linked in, if `cargo doc` has written it.
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SITE = ROOT / "target" / "manual"
LINK = re.compile(r"\]\(([^)#:]+)[)#]")


def copy_with_linked(file: Path, folder: Path) -> None:
    """Pages link to examples and sources too, which keep their places."""
    copy = folder / file.resolve().relative_to(ROOT)
    if file.is_dir() or copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, copy)
    if file.suffix == ".md":
        # A second word after a block's language is for the tests, and would hide the block from MkDocs.
        copy.write_text(re.sub(r"(?m)^(```\w+) \w+$", r"\1", file.read_text()))
        for link in LINK.findall(re.sub(r"(`+).*?\1", "", file.read_text(), flags=re.DOTALL)):
            copy_with_linked(file.parent / link, folder)


def menu() -> list[Any]:
    _, contents = (ROOT / "README.md").read_text().split("## Manual")
    groups = re.findall(r"^\| \*\*(.+?)\*\* \|(.*)", contents, flags=re.MULTILINE)
    pages = re.compile(r"\[(.+?)\]\((.+?)\)")
    return ["README.md", *({title: [dict([page]) for page in pages.findall(row)]} for title, row in groups)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pages, settings = Path(scratch, "pages"), Path(scratch, "mkdocs.yml")
        for file in ["README.md", "docs/convergence.svg"]:
            copy_with_linked(ROOT / file, pages)
        site = {"site_name": "tunelab", "docs_dir": str(pages), "site_dir": str(SITE), "use_directory_urls": False}
        theme = {"name": "readthedocs", "highlightjs": False, "titles_only": True}
        looks = {"theme": theme, "nav": menu(), "markdown_extensions": ["pymdownx.superfences"]}
        settings.write_text(json.dumps(site | looks | {"validation": {"links": {"anchors": "warn"}}}))
        subprocess.run(["mkdocs", "build", "--strict", "--config-file", str(settings)], check=True)
    if (ROOT / "target" / "doc").is_dir():
        (SITE / "rust").unlink(missing_ok=True)
        (SITE / "rust").symlink_to("../doc")


if __name__ == "__main__":
    main()
