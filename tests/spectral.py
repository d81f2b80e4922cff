"""A chart and skin rendered from spectra through a real camera's curves, with their true colours."""

from functools import cache

import numpy as np
from oracles import colour

LENGTHS = np.arange(400, 701, 5)
PITCH, TOP = 40, 30
CORNERS = np.array([(0, 0), (0, 234), (154, 234), (154, 0)]) + (TOP - 0.5)


def spectrum(distribution):
    return np.array(
        [np.interp(LENGTHS, distribution.wavelengths, v) for v in np.atleast_2d(distribution.values.T)]
    ).T


@cache
def reflectances(chart="BabelColor Average"):
    """The chart's 24, and then four of skin, from light to dark, that are on no such chart."""
    patches, skins = (
        colour.SDS_COLOURCHECKERS[chart].values(),
        list(colour.SDS_COLOURCHECKERS["PMC"].values())[:4],
    )
    return np.hstack([spectrum(each) for each in (*patches, *skins)]).T


def response(curves, light, chart="BabelColor Average"):
    """And that to a perfect white."""
    weights = spectrum(curves) * spectrum(colour.SDS_ILLUMINANTS[light])
    return reflectances(chart) @ weights / weights[:, 1].sum(), weights.sum(axis=0) / weights[:, 1].sum()


def true_lab(chart="BabelColor Average"):
    xyz, white = response(colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"], "D65", chart)
    return colour.XYZ_to_Lab(xyz, colour.XYZ_to_xy(white))


def true_ita():
    lightness, _, b = true_lab()[24:].T
    return np.degrees(np.arctan((lightness - 50) / b))


def photographed(light, *, camera="Nikon 5100 (NPL)", balanced_for=None, chart="BabelColor Average"):
    """28 x 3 linear sRGB, by a white balance and the matrix that suits daylight."""
    curves = colour.MSDS_CAMERA_SENSITIVITIES[camera]
    daylight, white = response(curves, "D65")
    wanted = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(true_lab()), apply_cctf_encoding=False)
    matrix = np.linalg.lstsq((daylight / white)[:24], wanted[:24])[0]
    return response(curves, light, chart)[0] / response(curves, balanced_for or light)[1] @ matrix


def scene(colours):
    """The chart, with the skins in a row beneath it; and the labels of the skins."""
    light, labels = np.full((280, 300, 3), 0.5 * colours[23]), np.zeros((280, 300), np.uint8)
    for place, patch in enumerate(colours):
        row, column = np.multiply(divmod(place, 6), PITCH) + TOP + (40 * (place >= 24), 0)
        light[row : row + 34, column : column + 34] = patch
        labels[row + 4 : row + 30, column + 4 : column + 30] = max(place - 23, 0)
    return light, labels


def developed(light, contrast=0.0, seed=0):
    """8-bit sRGB with a little noise. ``contrast`` bends it into a camera's S-curve."""
    encoded = colour.cctf_encoding(light.clip(0, 1))
    encoded -= contrast * np.sin(2 * np.pi * encoded**1.2) / (2 * np.pi)
    return (
        np.rint(255 * encoded + np.random.default_rng(seed).normal(0, 0.6, light.shape))
        .clip(0, 255)
        .astype(np.uint8)
    )
