"""Reading a chart's patches, and knowing those that cannot be trusted."""

from typing import NamedTuple

import numpy as np

from napari_skin.arrays import Array, Doubles
from napari_skin.calibration.chart import Chart
from napari_skin.colorimetry import srgb
from napari_skin.photos.capture import Capture

OUTSIDE, SATURATED, FLOORED, UNEVEN = "outside the picture", "clipped", "clipped to zero", "unevenly lit"
SHADED, GLARING, ODD = "shaded", "glaring", "covered or faded"

_MOST_SAMPLES_A_SIDE, _FEWEST_TO_JUDGE_EVENNESS = 24, 8
_MOST_FLOORED = 6
_UNEVEN_FROM, _OFF_IN_BRIGHTNESS = 0.3, 1.2


class Patches(NamedTuple):
    light: Doubles
    """24 x 3 linear sRGB."""
    faults: list[str]
    """Why each is left out; empty if it is not."""


def read_patches(capture: Capture, chart: Chart) -> Patches:
    span = np.linalg.norm(np.diff(chart.sampled_squares(), axis=1), axis=2).min()
    side = 2 * int(np.clip(span / 2, 2, _MOST_SAMPLES_A_SIDE / 2))
    samples, inside = chart.samples(capture.pixels, side)
    listed = samples.reshape(24 * side * side, -1)
    light = capture.light(listed).reshape(24, side, side, 3).astype(float)
    saturated = capture.is_saturated(listed).reshape(24, -1).mean(axis=1) > 0.25
    # A colour beyond the file's gamut, as cyan is beyond sRGB. Under a strong cast that would be most of them.
    floored = (listed[:, :3] == 0).reshape(24, side * side, -1).mean(axis=1).max(axis=1) > 0.5
    floored &= floored.sum() <= _MOST_FLOORED and capture.encoding.colours == "rgb"
    quarters = (
        (light @ srgb.LUMINANCE).reshape(24, 2, side // 2, 2, side // 2).mean(axis=(2, 4)).reshape(24, 4)
    )
    spread = np.ptp(quarters, axis=1) / (quarters.mean(axis=1) + 0.2 * np.median(quarters) + 1e-9)
    uneven = (spread > max(_UNEVEN_FROM, 4 * np.median(spread))) & (side >= _FEWEST_TO_JUDGE_EVENNESS)
    faults = np.select([~inside, saturated, floored, uneven], [OUTSIDE, SATURATED, FLOORED, UNEVEN], "")
    return Patches(middle_mean(light.reshape(24, -1, 3)), faults.tolist())


def middle_mean(light: Array) -> Doubles:
    """Of the middle half of (..., N, 3): as sure as a median against specks, and finer than a level."""
    quarter = light.shape[-2] // 4
    return np.asarray(
        np.sort(light, axis=-2)[..., quarter : light.shape[-2] - quarter, :].mean(axis=-2), float
    )


def fault_of_outlier(predicted: Doubles, wanted: Doubles) -> str:
    """For a patch that the others do not explain, from its CIELAB and its reference's."""
    ratio = ((predicted[0] + 16) / (wanted[0] + 16)) ** 3
    return SHADED if ratio < 1 / _OFF_IN_BRIGHTNESS else GLARING if ratio > _OFF_IN_BRIGHTNESS else ODD
