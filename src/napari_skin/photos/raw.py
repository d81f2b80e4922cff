"""Camera raw files, by LibRaw: linear, with the white balance as shot, and never brightened."""

import importlib.util
from dataclasses import replace
from typing import IO, Any

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry import srgb
from napari_skin.errors import SkinError
from napari_skin.photos.metadata import exif_of_tiff, exposure_of
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import Sensor
from napari_skin.photos.stored import MAX_PIXELS, Encoding, ImageFile

NEEDS_RAWPY = "camera raw files need the raw extra; install it with: pip install rawpy"

_TURNS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # from LibRaw's flips to EXIF's codes


def can_read_raw() -> bool:
    return importlib.util.find_spec("rawpy") is not None


def open_raw(file: IO[bytes]) -> ImageFile:
    try:
        import rawpy
    except ImportError as error:
        raise SkinError(NEEDS_RAWPY) from error

    raw: Any = rawpy.RawPy()
    file.seek(0)
    try:
        raw.open_buffer(file)
    except rawpy.LibRawFileUnsupportedError:
        raise SkinError("it is damaged, or LibRaw does not know this camera's raw files") from None
    sizes = raw.sizes
    if sizes.height * sizes.width > MAX_PIXELS:
        raise SkinError(f"it is over {MAX_PIXELS // 10**6} megapixels")
    balance = np.array(raw.camera_whitebalance[:3], float)
    balance = balance if balance.min() > 0 else np.array(raw.daylight_whitebalance[:3], float)
    if raw.num_colors == 1:
        balance = np.ones(3)
    elif raw.num_colors != 3:
        raise SkinError("its sensor has four colours; develop it to TIFF first")
    doubts: list[str] = []
    if (matrix := _to_srgb(raw)) is None:
        matrix = np.eye(3)
        doubts += ["This camera's colours are not known to LibRaw. Only a chart can make them right."] * (
            raw.num_colors > 1
        )
    sensor = Sensor(
        tuple((balance / balance.max()).tolist()),
        tuple((balance / balance.min()).tolist()),
        tuple(matrix.ravel().tolist()),
    )

    def decode() -> Array:
        with raw:
            pixels = raw.postprocess(
                output_color=rawpy.ColorSpace.raw,
                output_bps=16,
                gamma=(1, 1),
                user_wb=[*balance, balance[1]],
                highlight_mode=rawpy.HighlightMode.Ignore,  # so that the balance clips no channel
                no_auto_bright=True,
                adjust_maximum_thr=0,  # or each frame's brightest pixel would set its exposure
                user_sat=_saturation(raw),
                user_flip=0,
                demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,
            )
        return np.asarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))

    other = raw.other
    shot = replace(
        exif_of_tiff(file).shot, exposure=exposure_of(other.shutter_speed, other.iso_speed, other.aperture)
    )
    if shot.time is None and other.timestamp.year > 1970:
        shot = replace(shot, time=other.timestamp)
    turn = Orientation.from_exif(_TURNS.get(sizes.flip))
    return ImageFile(
        (sizes.height, sizes.width), Encoding("rgb", sensor), turn, decode, True, shot, doubts=doubts
    )


def _saturation(raw: Any) -> int | None:
    """Many sensors saturate below the file's white level, and say so apart."""
    levels = [
        level
        for level in raw.camera_white_level_per_channel or ()
        if raw.white_level / 2 < level < raw.white_level
    ]
    return min(levels) - min(raw.black_level_per_channel) if levels else None


def _to_srgb(raw: Any) -> Array | None:
    """By LibRaw's table of cameras, or else by the matrix in the file."""
    if (from_xyz := raw.rgb_xyz_matrix[:3]).any():
        from_srgb = from_xyz @ srgb.to_xyz_matrix(srgb.D65)
        return np.linalg.inv(from_srgb / from_srgb.sum(axis=1, keepdims=True))
    own = np.asarray(raw.color_matrix[:, :3], float)
    return own if own[0, 0] > 0.125 else None
