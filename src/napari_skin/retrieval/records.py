"""What the index keeps of one file, and the function that makes it, here or on a cluster."""

import io
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import Image

from napari_skin.arrays import Array
from napari_skin.colorimetry.monochrome import MONOCHROME
from napari_skin.colorimetry.quartiles import CLIPPED
from napari_skin.colorimetry.spaces import convert_colours
from napari_skin.defaults import BOUNDARY, FAINT
from napari_skin.errors import SkinError
from napari_skin.faces.bare_skin import NO_BARE_SKIN, SPREAD_SIZE
from napari_skin.faces.face import Face
from napari_skin.faces.scan import MOST_SCANNED, scan
from napari_skin.network.crops import Crop, whole
from napari_skin.photos.clips import sample_frames
from napari_skin.photos.reading import read_reduced
from napari_skin.photos.resizing import shrink, working_copy
from napari_skin.photos.suffixes import is_clip
from napari_skin.segments.features import levels_of_copy
from napari_skin.tone.scales import ita, nearest_monk

# Both layouts are part of the file format: see docs/formats/index.md.
FACE_RECORD = np.dtype(
    [
        ("probability", "<f4"),
        ("colour", "<f4", 3),
        ("area_share", "<f4"),
        ("box", "<f4", 4),
        ("ita", "<f4"),
        ("monk", "u1"),
    ]
)
SEGMENT_RECORD = np.dtype(
    [
        ("colour", "u1", 3),
        ("ellipse_similarity", "u1"),
        ("box", "u1", 4),
        ("root_area_share", "<u2"),
        ("centroid", "u1", 2),
        ("texture", "u1"),
        ("level", "u1"),
    ]
)
NO_ITA = 0
"""The ``monk`` of a face whose colour has no ITA."""
REASONS = {253: CLIPPED, 254: NO_BARE_SKIN, 255: MONOCHROME}
"""The ``monk`` of a face that has no tone. A clipped one can still be found by its colour."""
NO_TONE, NO_COLOUR = 253, 254

ANALYSIS_VERSION = 4
"""Rises whenever `describe_file` would answer differently, so that stored answers are made again."""

_FRAME_SIDE = 1280
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY, _SKETCH_SIDE = 128, 60, 6
_SKIN_LOGIT = 0.4  # the overview's mask runs a little wide


@dataclass(frozen=True)
class Picture:
    """A photograph, or one frame of a clip."""

    time: float | None
    shape: tuple[int, int]
    faces: bytes
    segments: bytes
    thumbnail: bytes
    taken: float | None = None
    """Seconds from 1970 to the camera's clock."""
    skin: float | None = None
    """Its share of the picture."""
    sketch: bytes = b""
    """A tiny copy, which tells whether neighbours are one burst."""
    spreads: bytes = b""
    """Each counted face's `Face.spread`; zeros where it has none."""


@dataclass(frozen=True)
class Unreadable:
    """A file that is no use until it changes."""

    reason: str


def describe_file(path: Path, frame_interval: float) -> list[Picture] | Unreadable:
    """Raises only where trying again may work: a denied or vanished file, too little memory, no PyAV."""
    try:
        if is_clip(path):
            return [_describe(*frame) for frame in sample_frames(path, frame_interval, _FRAME_SIDE)]
        capture, shape = read_reduced(path, MOST_SCANNED)
        taken = None if capture.shot.time is None else seconds_of(capture.shot.time)
        return [replace(_describe(None, capture.srgb, shape), taken=taken)]
    except SkinError as error:
        if isinstance(error.__cause__, MemoryError | ImportError) or getattr(error.__cause__, "errno", None):
            raise
        return Unreadable(str(error))


def _describe(time: float | None, picture: Array, shape: tuple[int, ...]) -> Picture:
    """``picture`` may be a reduced copy of one of ``shape``."""
    scanned = scan(picture)
    copy, faces = working_copy(scanned.picture), scanned.faces(FAINT, picture)
    thumbnail = Image.fromarray(shrink(copy, _THUMBNAIL_SIDE))
    thumbnail.save(jpeg := io.BytesIO(), "JPEG", quality=_THUMBNAIL_QUALITY, optimize=True)
    skin = scanned.overview.skin_on(
        Crop.of(whole((-(-len(scanned.picture) // 4), -(-scanned.picture.shape[1] // 4))), 4)
    )
    return Picture(
        time,
        (shape[0], shape[1]),
        _face_records(faces, np.tile(picture.shape[:2], 2)).tobytes(),
        _segment_records(levels_of_copy(copy, copy.shape), np.tile(copy.shape[:2], 2)).tobytes(),
        jpeg.getvalue(),
        skin=float((skin > _SKIN_LOGIT).mean()),
        sketch=thumbnail.resize((_SKETCH_SIDE,) * 2, Image.Resampling.BOX).tobytes(),
        spreads=b"".join(bytes(face.spread or SPREAD_SIZE) for face in faces if face.probability >= BOUNDARY),
    )


def seconds_of(time: datetime) -> float:
    return (time - datetime(1970, 1, 1)).total_seconds()


def _face_records(faces: list[Face], size: Array) -> Array:
    records, codes = np.zeros(len(faces), FACE_RECORD), {reason: code for code, reason in REASONS.items()}
    if faces:
        records["probability"] = [face.probability for face in faces]
        records["colour"] = [face.colour for face in faces]
        records["area_share"] = [face.area_share for face in faces]
        records["box"] = np.array([face.bbox for face in faces]) / size
        records["ita"], records["monk"] = tones(records["colour"])
        for record, face in zip(records, faces, strict=True):
            if face.reason:
                record["ita"], record["monk"] = np.nan, codes[face.reason]
    return records


def tones(colours: Array) -> tuple[Array, Array]:
    """The ITA and the Monk swatch of N sRGB colours."""
    lab = convert_colours(colours, "cielab-d65")
    angles = ita(lab)
    return angles, np.where(np.isnan(angles), NO_ITA, nearest_monk(lab))


def _segment_records(segments: Array, size: Array) -> Array:
    records = np.zeros(len(segments), SEGMENT_RECORD)
    for name in ("colour", "ellipse_similarity", "texture"):
        records[name] = np.rint(segments[name] * 255)
    records["box"] = np.rint(segments["bbox"] * (255 / size))
    records["centroid"] = np.rint(segments["centroid"] * (255 / size[:2]))
    records["root_area_share"] = np.rint(np.sqrt(segments["area_share"]) * 65535)
    records["level"] = segments["level"]
    return records
