"""HEIC and AVIF, which share a container."""

import io
from typing import IO

import imagecodecs
import numpy as np
import pi_heif
from PIL import AvifImagePlugin, ExifTags

from napari_skin.arrays import Array
from napari_skin.photos.hevc import stream_codes
from napari_skin.photos.metadata import exif_in_bytes
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import UNSPECIFIED, RgbSpace, space_for_codes
from napari_skin.photos.stored import Encoding, ImageFile, stretch_to_type


def open_heif(file: IO[bytes]) -> ImageFile:
    data = file.read()
    container = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    bits, exif = container.info["bit_depth"], exif_in_bytes(container.info.get("exif"))
    grey, is_avif = (
        not container.mode.startswith("RGB"),
        container.mimetype == "image/avif" or b"avi" in data[8:32],
    )
    profile = container.info.get("icc_profile") or _declared_space(
        container.info.get("nclx_profile"), data, is_avif
    )

    if not is_avif:
        # libheif turns the picture itself. Turned back as EXIF says, it can take a sidecar's turn instead.
        turn = Orientation.from_exif(exif.turn or _rotation_in(data))

        def decode_heic() -> Array:
            return turn.stored(stretch_to_type(np.atleast_3d(np.array(container)), bits))

        encoding = Encoding("gray" if grey else "rgb", profile, container.premultiplied_alpha)
        return ImageFile(
            turn.upright_shape(container.size[::-1]), encoding, turn, decode_heic, bits > 8, exif.shot
        )

    # pi-heif reads an AVIF's colour codes but has no decoder for it, and only Pillow reads its rotation.
    header = AvifImagePlugin.AvifImageFile(io.BytesIO(data))

    def decode_avif() -> Array:
        if header.n_frames > 1:  # imagecodecs writes past its buffer when asked for one frame of several
            return np.array(header)
        pixels = np.atleast_3d(imagecodecs.avif_decode(data))
        if pixels.shape[2] < 3:
            pixels = pixels[..., [0, 0, *range(pixels.shape[2])]]
        return stretch_to_type(pixels, bits)

    turn = Orientation.from_exif(header.getexif().get(ExifTags.Base.Orientation))
    encoding = Encoding("rgb", None if grey and isinstance(profile, bytes) else profile)
    return ImageFile(header.size[::-1], encoding, turn, decode_avif, bits > 8, exif.shot)


def _declared_space(box: dict[str, int] | None, data: bytes, is_avif: bool) -> RgbSpace | None:
    """The container's codes, or else the stream's own."""
    codes = (box["color_primaries"], box["transfer_characteristics"]) if box else None
    if codes in (None, (UNSPECIFIED, UNSPECIFIED)) and not is_avif:
        codes = stream_codes(data)
    return None if codes is None else space_for_codes(*codes)


def _rotation_in(data: bytes) -> int:
    """The container's quarter turns, as an EXIF code."""
    box = data.find(b"\0\0\0\x09irot", 0, data.find(b"mdat"))
    return 1 if box < 0 else (1, 8, 3, 6)[data[box + 8] & 3]
