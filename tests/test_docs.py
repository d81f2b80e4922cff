import doctest
import importlib
import re
from pathlib import Path

import pytest

import napari_skin as ns
from napari_skin.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_names_lead_somewhere(page):
    text = page.read_text("utf-8")
    links = re.findall(r"]\((?!https:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert set(re.findall(r"\bns\.([a-zI]\w+)", text)) <= set(ns.__all__)


def test_the_reference_has_every_name_and_command():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "reference.md").read_text("utf-8")))
    assert {*ns.__all__, *COMMANDS} - words == {"view"}


def test_the_docstrings_examples():
    modules = {getattr(getattr(ns, name), "__module__", "napari_skin") for name in ns.__all__}
    results = [doctest.testmod(importlib.import_module(module)) for module in sorted(modules)]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)
