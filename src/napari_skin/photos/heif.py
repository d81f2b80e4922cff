"""HEIC and AVIF, which share a container."""

import io
from typing import IO

import imagecodecs
import numpy as np
import pi_heif
from PIL import AvifImagePlugin, ExifTags

from napari_skin.arrays import Array
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import profile_for_codes
from napari_skin.photos.stored import Encoding, ImageFile, stretch_to_type


def open_heif(file: IO[bytes]) -> ImageFile:
    data = file.read()
    container = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    bits = container.info["bit_depth"]
    profile = container.info.get("icc_profile") or None
    if profile is None and (codes := container.info.get("nclx_profile")):
        profile = profile_for_codes(codes["color_primaries"], codes["transfer_characteristics"])
    grey = not container.mode.startswith("RGB")
    encoding = Encoding("gray" if grey else "rgb", profile, container.premultiplied_alpha)

    if container.mimetype != "image/avif" and b"avi" not in data[8:32]:

        def decode_heic() -> Array:
            return stretch_to_type(np.atleast_3d(np.array(container)), bits)

        # libheif turns the picture itself, whatever its EXIF still says.
        return ImageFile(container.size[::-1], encoding, Orientation(), decode_heic, bits > 8)

    # pi-heif reads an AVIF's colour codes but has no decoder for it, and only Pillow reads its rotation.
    header = AvifImagePlugin.AvifImageFile(io.BytesIO(data))

    def decode_avif() -> Array:
        pixels = np.atleast_3d(imagecodecs.avif_decode(data, index=0))
        if pixels.shape[2] < 3:
            pixels = pixels[..., [0, 0, *range(pixels.shape[2])]]
        return stretch_to_type(pixels, bits)

    orientation = Orientation.from_exif(header.getexif().get(ExifTags.Base.Orientation))
    return ImageFile(
        header.size[::-1], Encoding("rgb", None if grey else profile), orientation, decode_avif, bits > 8
    )
