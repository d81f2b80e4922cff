"""Independent answers, from colour-science."""

import warnings

import numpy as np

with warnings.catch_warnings(), np.printoptions():
    warnings.simplefilter("ignore")
    import colour

WHITES = colour.CCS_ILLUMINANTS["CIE 1931 2 Degree Standard Observer"]
SRGB = colour.RGB_COLOURSPACES["sRGB"].copy()
SRGB.use_derived_transformation_matrices(True)


def xyz(unit_rgb, white="D65"):
    return colour.RGB_to_XYZ(unit_rgb, SRGB, WHITES[white], "Bradford", apply_cctf_decoding=True)


def lab(unit_rgb, white="D50"):
    return colour.XYZ_to_Lab(xyz(unit_rgb, white), WHITES[white])


def cam02_ucs(unit_rgb):
    seen = colour.XYZ_to_CIECAM02(100 * xyz(unit_rgb), 100 * xyz(np.ones(3)), 500 / np.pi * 0.2, 20)
    return colour.JMh_CIECAM02_to_CAM02UCS(np.stack([seen.J, seen.M, seen.h], axis=-1))


def ycrcb(unit_rgb):
    y_cb_cr = colour.RGB_to_YCbCr(unit_rgb, colour.WEIGHTS_YCBCR["ITU-R BT.601"], out_legal=False)
    return 255 * y_cb_cr[..., [0, 2, 1]] + [0, 128, 128]


def in_space(unit_rgb, name):
    """The same colours, encoded in another RGB space."""
    space = colour.RGB_COLOURSPACES[name]
    return space.cctf_encoding(
        colour.RGB_to_RGB(unit_rgb, SRGB, space, "Bradford", apply_cctf_decoding=True).clip(0, 1)
    )
