"""Models side by side, as in Zeng and Luo's Table I."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from napari_skin.models.base import SkinModel
from napari_skin.models.ellipses import Ellipsoid
from napari_skin.models.loading import ModelLike, load_model

if TYPE_CHECKING:
    import pandas as pd

TABLE_I = {
    "centre_x": ("x0", ".1f", "The centre on the first chroma axis of the model's space, such as a*."),
    "centre_y": ("y0", ".1f", "The centre on the second chroma axis, such as b*."),
    "major": ("a", ".1f", "The semi-major axis."),
    "major_over_minor": ("a/b", ".2f", "The major axis over the minor."),
    "angle": ("θ", ".0f", "The major axis's angle, in degrees anticlockwise from the first chroma axis."),
}
"""Each column's title, number format and meaning."""


def coefficients(model: SkinModel) -> dict[str, str | float]:
    """One row of `coefficient_table`, without what the model lacks."""
    row: dict[str, str | float] = {
        "model": model.name,
        "kind": model.kind,
        "space": model.space,
        "rho": model.rho,
    }
    outline = model.outline()
    row["centre_x"], row["centre_y"] = outline.centre if outline else model.chroma_centre(50)
    if outline:
        major, minor = outline.axes
        row |= {"major": major, "major_over_minor": major / minor, "angle": outline.angle}
        u = [each / model.rho for each in model.u] if isinstance(model, Ellipsoid) else outline.u
        row |= {f"u{i}": each for i, each in enumerate(u)}
    if isinstance(model, Ellipsoid):
        row["centre_lightness"] = model.centre[0]
        row |= dict(zip(("axis_a", "axis_b", "axis_c"), model.principal_axes()[0].tolist(), strict=True))
    return row


def coefficient_table(models: Iterable[ModelLike]) -> "pd.DataFrame":
    """Tabulate models as Zeng and Luo's Table I does.

    The ellipse of an ellipsoid is its projection on the chroma plane, and that of a multi-ellipse is the
    slice in the middle of its range.

    Parameters
    ----------
    models : list of SkinModel, built-in names, or saved models' paths

    Returns
    -------
    DataFrame
        A row for each: the centre, semi-major axis, axis ratio, angle and u of its boundary. Angles are in
        degrees, anticlockwise from the first chroma axis.

    Examples
    --------
    >>> round(ns.coefficient_table(["table1-asian"]).loc[0, "angle"])
    60
    """
    import pandas as pd

    return pd.DataFrame([coefficients(load_model(model)) for model in models])
