import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from numpydoc.docscrape import NumpyDocString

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
    assert {*ns.__all__, *COMMANDS} - words <= {"view"}


METHODS = {
    ns.SkinModel: ("probability", "mask", "phi", "with_rho", "renamed", "adapted", "save"),
    ns.Index: ("build", "open", "search"),
}
PUBLIC = [found for name in ns.__all__ if inspect.isfunction(found := getattr(ns, name))]
PUBLIC += [getattr(owner, name) for owner, names in METHODS.items() for name in names]


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__qualname__)
def test_a_docstring_names_each_parameter_and_the_result(function):
    sections, signature = NumpyDocString(inspect.getdoc(function)), inspect.signature(function)
    described = {name for entry in sections["Parameters"] for name in entry.name.split(", ")}
    assert set(signature.parameters) - {"self", "options"} <= described
    assert described <= set(signature.parameters) or "options" in signature.parameters
    assert bool(sections["Returns"]) == (signature.return_annotation is not None)


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__qualname__)
def test_a_docstrings_example_runs(function, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"np": np, "ns": ns}
    if "viewer" in inspect.signature(function).parameters:
        names["viewer"] = request.getfixturevalue("model_viewer")
        ns.open_photographs(names["viewer"], ns.sample_path())
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, function.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert failed == 0 < attempted
