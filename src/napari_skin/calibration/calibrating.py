"""Making a calibration from a chart or a grey card, or refusing to."""

from collections import Counter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from napari_skin.arrays import Array, Doubles
from napari_skin.calibration.calibration import Calibration, Patch
from napari_skin.calibration.chart import GREYS, PATCH_NAMES, PLAUSIBLE, Chart, chart_through
from napari_skin.calibration.finding import search_for_chart
from napari_skin.calibration.fitting import Fit, Problem
from napari_skin.calibration.patches import ODD, fault_of_outlier, middle_mean, read_patches
from napari_skin.calibration.references import Reference, ReferenceLike, references_for
from napari_skin.colorimetry import srgb
from napari_skin.colorimetry.cielab import linear_to_lab
from napari_skin.colorimetry.quartiles import FEWEST_PIXELS
from napari_skin.defaults import GREY_REFLECTANCE, FitMethod
from napari_skin.errors import SkinError, check_choice, check_number
from napari_skin.photos.capture import Capture
from napari_skin.photos.profiles import Sensor
from napari_skin.photos.reading import ImageLike, as_capture

NO_CHART = "No chart was found."

_FEWEST_PATCHES, _FEWEST_GREYS, _MOST_OUTLIERS = 14, 3, 4
_USUAL_ERROR, _WORST_ERROR = 3.0, 7.0
_PLAINER_MAY_COST = 1.1
_OUTLIER_FROM, _OUTLIER_TIMES = 6.0, 3.0  # CIEDE2000, and times the median
_CLEARLY_BETTER = 0.75  # the share of the error that one edition must come down to
_ROOTS_MAY_COST = 1.25  # times a matrix's error: they serve skin better, and visits should share one method
_MOST_GREY_PIXELS, _DARKEST_GREY, _UNEVEN_GREY = 1 << 18, 0.003, 0.35


def calibrate(
    image: ImageLike,
    *,
    corners: ArrayLike | Chart | None = None,
    grey: ArrayLike | None = None,
    reflectance: float = GREY_REFLECTANCE,
    reference: ReferenceLike = "auto",
    method: FitMethod = "auto",
) -> Calibration:
    """Fit a calibration to the 24-patch chart in a photograph, or to a grey card.

    If there is no chart, or the fit is bad, it raises a `SkinError` that says why.

    Parameters
    ----------
    image : (H, W, 3 or 4) sRGB array, Capture, or path
        Give a Capture or a path to use the colours that sRGB clips.
    corners : (4, 2) array or Chart, optional
        The grid's outer corners as (row, column), in any order. By default, `find_chart` finds them.
    grey : (H, W) mask, optional
        The pixels of a grey card or patch, in place of a chart. It corrects only white balance and exposure.
    reflectance : float
        Of the grey card, 0.02 to 1.
    reference : "auto", "after-2014", "before-2014", path, or (24, 3) array
        The chart's edition, or your own measurements of it in CIELAB under D50, as CSV or CGATS. "auto"
        takes the mean of the two editions, unless one fits clearly better.
    method : "auto", "matrix" or "root-polynomial"
        "auto" takes the root polynomial, unless a matrix is much better on patches that it has not seen.

    Returns
    -------
    Calibration
        Its ``error`` is the mean CIEDE2000, each patch left out of its own fit, and ``patches`` has each one's.

    Examples
    --------
    >>> ns.calibrate(ns.sample_chart()).error < 1
    True
    """
    check_choice("method", method, FitMethod)
    if corners is not None and grey is not None:
        raise SkinError("Give a chart's corners or a grey card, not both.")
    capture = as_capture(image)
    if grey is not None:
        return _by_grey(capture, np.asarray(grey), reflectance)
    references = references_for(reference)
    if corners is None:
        if (chart := search_for_chart(capture.srgb)) is None:
            raise SkinError(f"{NO_CHART} Give its corners, or a grey card.")
    else:
        chart = chart_through(corners.corners if isinstance(corners, Chart) else corners, capture.srgb)
    return by_chart(capture, chart, references, method)


def by_chart(
    capture: Capture, chart: Chart, references: list[Reference], method: FitMethod = "auto"
) -> Calibration:
    if chart.likeness(capture.srgb) < PLAUSIBLE:
        raise SkinError("The colours between those corners are not a 24-patch chart's.")
    light, faults = read_patches(capture, chart)
    has_curve = not isinstance(capture.encoding.profile, Sensor)

    def fitted(reference: Reference, has_curve: bool, has_roots: bool) -> tuple[float, Fit]:
        _check_enough(faults)
        used = np.array(faults) == ""
        fit = Problem(light, reference.lab, used, has_curve, has_roots, caution).solve()
        return float(fit.errors[used].mean()), fit

    reference, caution = references[0], 1.0
    error, fit = fitted(reference, has_curve, False)
    for _ in range(_MOST_OUTLIERS):
        errors = np.where(np.array(faults) == "", fit.errors, np.nan)
        if errors[worst := int(np.nanargmax(errors))] < max(
            _OUTLIER_FROM, _OUTLIER_TIMES * np.nanmedian(errors)
        ):
            break
        if (fault := fault_of_outlier(fit.predicted[worst], reference.lab[worst])) == ODD and errors[
            worst
        ] < 2 * _OUTLIER_FROM:
            break  # a camera does not see quite as the eye does, and that error is the fit's to own
        faults[worst] = fault
        error, fit = fitted(reference, has_curve, False)
    caution = float(np.clip(error / _USUAL_ERROR, 0.05, 1.5))
    error, fit = fitted(reference, has_curve, False)
    if has_curve and (straight := fitted(reference, False, False))[0] < _PLAINER_MAY_COST * error:
        has_curve, (error, fit) = False, straight
    has_roots = False
    if method != "matrix":
        richer = fitted(reference, has_curve, True)
        if has_roots := method != "auto" or richer[0] < _ROOTS_MAY_COST * error + 0.02:
            error, fit = richer
    to_beat = _CLEARLY_BETTER * error
    for other in references[1:]:
        if (rival := fitted(other, has_curve, has_roots))[0] < min(to_beat, error):
            reference, (error, fit) = other, rival
    if not error <= _WORST_ERROR:
        raise SkinError(
            f"The chart does not fit: its patches are off by {error:.1f} in CIEDE2000, and the limit is "
            f"{_WORST_ERROR:g}. Check its corners, and look for shadow, glare or mixed light on it."
        )
    colours = zip(linear_to_lab(light, white=srgb.D65), fit.predicted, reference.lab, fit.errors, strict=True)
    patches = [
        dict(
            zip(
                Patch.model_fields,
                (name, *(np.round(part, 3).tolist() for part in parts), fault),
                strict=True,
            )
        )
        for name, parts, fault in zip(PATCH_NAMES, colours, faults, strict=True)
    ]
    return _made_from(
        capture,
        fit.matrix,
        method="root-polynomial" if has_roots else "matrix",
        reference=reference.name,
        patches=patches,
        **{name: getattr(fit, name).tolist() for name in ("flare", "knots", "bends")},
        corners=chart.corners.tolist(),
    )


def _check_enough(faults: list[str]) -> None:
    causes = ", ".join(f"{count} {fault}" for fault, count in Counter(filter(None, faults)).most_common())
    if faults.count("") < _FEWEST_PATCHES or faults[GREYS].count("") < _FEWEST_GREYS:
        raise SkinError(
            f"Too few of the chart's patches can be used ({causes}). "
            f"It takes {_FEWEST_PATCHES}, with {_FEWEST_GREYS} of the greys."
        )


def _by_grey(capture: Capture, mask: Array, reflectance: float) -> Calibration:
    check_number("The reflectance", reflectance, 0.02, 1)
    if mask.shape != capture.shape[:2] or mask.dtype.kind not in "biuf":
        raise SkinError(
            f"The grey card's mask has shape {mask.shape}, but the image has {capture.shape[:2]}."
        )
    pixels = capture.pixels[mask != 0]
    pixels = (pixels[pixels[:, -1] > 0] if capture.has_alpha else pixels)[
        :: len(pixels) // _MOST_GREY_PIXELS + 1
    ]
    if len(pixels) < FEWEST_PIXELS:
        raise SkinError(f"The grey card needs {FEWEST_PIXELS} pixels or more.")
    if capture.is_saturated(pixels).mean() > 0.25:
        raise SkinError("The grey card is clipped. Use a darker patch, or a shorter exposure.")
    light = capture.light(pixels)
    # A raw file is balanced on the sensor's own channels.
    sensor = capture.encoding.profile
    to_srgb = np.reshape(sensor.matrix, (3, 3)) if isinstance(sensor, Sensor) else np.eye(3)
    if (seen := np.linalg.solve(to_srgb, middle_mean(light))).min() < _DARKEST_GREY:
        raise SkinError("The grey card is too dark, or too strongly coloured, to be measured.")
    low, high = np.quantile(np.einsum("j,nj->n", srgb.LUMINANCE, light), (0.25, 0.75))
    if high - low > _UNEVEN_GREY * high:
        raise SkinError(
            "The grey card's pixels are uneven. Mark only the card, where it has no shadow or glare."
        )
    matrix = to_srgb * (reflectance / seen) @ np.linalg.inv(to_srgb)
    return _made_from(capture, matrix, method="grey card", reference=f"{100 * reflectance:g}%")


def _made_from(capture: Capture, matrix: Doubles, **fields: Any) -> Calibration:
    sensor = capture.encoding.profile
    return Calibration(
        photograph=capture.name.encode(errors="backslashreplace").decode(),
        matrix=np.pad(matrix, ((0, 0), (0, 6 - matrix.shape[1]))).tolist(),
        camera=capture.shot.camera,
        exposure=capture.shot.exposure,
        raw_balance=cast(Any, sensor.gains) if isinstance(sensor, Sensor) else None,
        **fields,
    )
