"""A fitted calibration: applying it, and its file. docs/formats/calibration.md describes that."""

import os
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field

from napari_skin.arrays import Array, Floats
from napari_skin.calibration.chart import Chart
from napari_skin.calibration.formula import KNOTS, Formula
from napari_skin.colorimetry.pixels import white_of
from napari_skin.colorimetry.transforms import transform, write_srgb
from napari_skin.errors import SkinError
from napari_skin.photos.capture import Capture
from napari_skin.photos.outputs import write_output
from napari_skin.photos.profiles import Sensor
from napari_skin.photos.reading import ImageLike, as_capture
from napari_skin.runtime.maths import as_singles
from napari_skin.runtime.records import Coordinate, Frozen, read_stored
from napari_skin.runtime.threads import map_bands
from napari_skin.types import PathLike

FORMAT_VERSION = 1

Colour = tuple[Coordinate, Coordinate, Coordinate]
Knots = Annotated[tuple[Coordinate, ...], Field(min_length=KNOTS, max_length=KNOTS)]
Weight = Annotated[float, Field(ge=-1e30, le=1e30)]
Weights = tuple[Weight, Weight, Weight, Weight, Weight, Weight]

_SAME_EXPOSURE = 0.1  # stops; cameras round what they report


class Patch(Frozen):
    """Colours are CIELAB under D65."""

    name: str
    photographed: Colour
    calibrated: Colour
    """By a fit that left this patch out."""
    reference: Colour
    error: float
    """The CIEDE2000 between those two."""
    left_out: str = ""
    """Why the fit did not use it."""


class Calibration(Frozen):
    """From one sitting's photographs to true colour. `calibrate` makes one, and `load_calibration` reads one."""

    photograph: str = ""
    """The name of the file that it was made from."""
    method: Literal["matrix", "root-polynomial", "grey card"]
    reference: str
    flare: Colour = (0, 0, 0)
    knots: Knots = (0,) * KNOTS
    bends: Knots = (0,) * KNOTS
    matrix: tuple[Weights, Weights, Weights]
    patches: tuple[Patch, ...] = ()
    corners: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(max_length=4)] = ()
    camera: str = ""
    exposure: Annotated[float, Field(gt=0)] | None = None
    raw_balance: Colour | None = None

    @property
    def error(self) -> float:
        """The mean CIEDE2000 of the patches in use, each left out of its own fit. NaN for a grey card."""
        errors = [patch.error for patch in self.patches if not patch.left_out]
        return float(np.mean(errors)) if errors else np.nan

    @property
    def name(self) -> str:
        """As tables give it. The digits tell two fits of one photograph apart."""
        digits = (
            zlib.crc32(np.r_[self.flare, self.bends, np.ravel(self.matrix)].astype("<f4").tobytes()) >> 16
        )
        source = f" in {self.photograph}" * bool(self.photograph)
        return f"{'chart' if self.patches else 'grey card'}{source} ({digits:04x})"

    @property
    def chart(self) -> Chart | None:
        """Where the chart lay."""
        return Chart(np.array(self.corners)) if len(self.corners) == 4 else None

    def apply(self, image: ImageLike) -> Floats:
        """Give a photograph of the same sitting its true colours, as they are under D65.

        Parameters
        ----------
        image : (H, W, 3 or 4) sRGB array, Capture, or path
            A file that was taken with another camera or exposure raises a `SkinError`.

        Returns
        -------
        (H, W, 3 or 4) float32 array
            sRGB, clipped to 0..1. `measure` with ``calibration=`` does not clip.

        Examples
        --------
        >>> ns.calibrate(ns.sample_chart()).apply(ns.sample_chart()).dtype
        dtype('float32')
        """
        return self.render(self.adopt(as_capture(image)), np.float32)

    def render(self, capture: Capture, dtype: DTypeLike) -> Array:
        """`apply` in any type, for a capture that `adopt` gave."""
        out = np.empty(capture.shape, dtype)

        def fill(rows: slice) -> None:
            band, written = (
                capture.pixels[rows].reshape(-1, capture.pixels.shape[2]),
                out[rows].reshape(-1, out.shape[2]),
            )
            write_srgb(self.correct(capture.light(band)), written[:, :3])
            if capture.has_alpha:
                written[:, 3] = band[:, -1] * (white_of(dtype) / white_of(band.dtype))

        map_bands(fill, *out.shape[:2])
        return out

    def correct(self, light: Floats) -> Floats:
        """In place, on N x 3 linear sRGB."""
        matrix = np.array(self.matrix)
        parts: tuple[Any, ...] = self.flare, self.knots, self.bends, matrix[:, :3], matrix[:, 3:]
        return transform(light, Formula(*map(as_singles, parts)))

    def adopt(self, capture: Capture) -> Capture:
        """The capture under this calibration's raw white balance. Raises a `SkinError` if it cannot be served."""
        if reason := self.why_not_for(capture):
            raise SkinError(reason)
        return capture.balanced_as(self.raw_balance)

    def why_not_for(self, capture: Capture) -> str:
        """Empty unless the two files say that they were taken differently."""
        shot, start = capture.shot, f"The calibration from {self.photograph} does not apply:"
        if (
            self.photograph
            and capture.name
            and isinstance(capture.encoding.profile, Sensor) != bool(self.raw_balance)
        ):
            return f"{start} only one of the two photographs is raw."
        if self.camera and shot.camera and self.camera != shot.camera:
            return f"{start} this was taken with another camera."
        if (
            self.exposure
            and shot.exposure
            and abs(stops := np.log2(shot.exposure / self.exposure)) > _SAME_EXPOSURE
        ):
            return f"{start} this was exposed {abs(stops):.1f} stops {'more' if stops > 0 else 'less'}."
        return ""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the calibration as JSON, which `load_calibration` reads back exactly.

        Parameters
        ----------
        path : path
        overwrite : bool
            Also replace a file that was edited, or that is not napari-skin's.

        Examples
        --------
        >>> ns.calibrate(ns.sample_chart()).save("sitting.json")
        """
        write_output(path, self.as_file("calibration", FORMAT_VERSION), overwrite=overwrite)

    def summary(self) -> str:
        """One sentence for people."""
        if not self.patches:
            return f"Balanced on a grey card of {self.reference} reflectance."
        used = sum(not patch.left_out for patch in self.patches)
        return f"Error {self.error:.1f} (CIEDE2000) on {used} of 24 patches; {self.method}, {self.reference}."

    def __repr__(self) -> str:
        return f"<Calibration by the {self.name}. {self.summary()}>"

    __str__ = __repr__


CalibrationLike = Calibration | PathLike


def load_calibration(calibration: CalibrationLike) -> Calibration:
    """Read a saved calibration. One that is given as such is returned as it is.

    Parameters
    ----------
    calibration : Calibration or path

    Returns
    -------
    Calibration

    Examples
    --------
    >>> ns.calibrate(ns.sample_chart()).save("sitting.json")
    >>> len(ns.load_calibration("sitting.json").patches)
    24
    """
    if isinstance(calibration, Calibration):
        return calibration
    if not isinstance(calibration, str | os.PathLike):
        raise SkinError(f"Expected a calibration or its file, not {type(calibration).__name__}.")
    return read_stored(Path(calibration).expanduser(), "calibration", FORMAT_VERSION, lambda _: Calibration)
