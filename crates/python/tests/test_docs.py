"""The Python examples of the manual run, each page from top to bottom."""

import doctest
import pathlib
import re
import runpy
import shutil

import pytest

import isotrope

ROOT = pathlib.Path(__file__).parents[3]
EXAMPLE = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if EXAMPLE.search(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    pathlib.Path("page.py").write_text("\n".join(EXAMPLE.findall(page.read_text("utf-8"))), "utf-8")
    assert "isotrope" in runpy.run_path("page.py")


def test_the_docstring_runs():
    assert doctest.testmod(isotrope) == (0, 3)
