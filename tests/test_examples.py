import runpy
import sys
from pathlib import Path

import napari
import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_leaves_results_in_its_viewer(example, screen, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(example)])
    monkeypatch.setattr(napari, "Viewer", lambda *_, **__: screen.viewer)
    monkeypatch.setattr(napari, "run", screen.settle)
    runpy.run_path(str(example), run_name="__main__")
    assert len(screen.viewer.layers) > 1
    assert capsys.readouterr().out
