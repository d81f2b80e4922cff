"""napari-skin [PATH...]"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from napari_skin.cli.batches import list_photographs
from napari_skin.cli.detect import detect
from napari_skin.cli.interrupts import interruptible
from napari_skin.cli.reporting import complain, wrong_call
from napari_skin.errors import SkinError
from napari_skin.photos.sample import sample_path
from napari_skin.photos.walking import find_photographs

_FOLDER_WITHOUT_A_DISPLAY = Path("skin-overlay")


def view(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Photographs or folders; by default, a sample."),
    ] = None,
) -> None:
    """Open napari and show the photographs' skin. This is the default command."""
    chosen = paths or [sample_path()]
    if not _has_display():
        complain("There is no display, so the overlay is written as a picture.")
        with interruptible():
            detect(chosen, _FOLDER_WITHOUT_A_DISPLAY)
        return
    if not find_photographs(chosen).photographs:
        list_photographs(chosen)  # a mistyped path or command ends here, before napari's slow start
    with wrong_call():
        try:
            import qtpy  # noqa: F401
        except ImportError as error:
            raise SkinError('The window needs Qt: pip install "napari[pyqt6]"') from error

    import napari

    from napari_skin.widgets.launch import launch

    viewer = launch(chosen)
    napari.run()
    del viewer  # held until now, since napari keeps only a weak reference


def _has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return False
    return sys.platform in ("win32", "darwin") or bool(
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )
