"""Frames of video clips, upright and in sRGB. Needs PyAV, the ``video`` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import packed
from napari_skin.errors import SkinError
from napari_skin.photos.colour_management import to_srgb
from napari_skin.photos.profiles import profile_for_codes
from napari_skin.photos.resizing import fitted_shape, shrink
from napari_skin.photos.stored import Encoding
from napari_skin.runtime.batch import batch_is_over
from napari_skin.types import PathLike

NEEDS_PYAV = "clips need the video extra; install it with: pip install av"

# A playlist named like a clip must not make FFmpeg fetch what it lists.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,mxf"}
_UNSPECIFIED_MATRIX, _LEAST_HD_ROWS = 2, 720
_GLANCE_SIDE, _CHANGED_LEVELS, _CHANGED_SHARE = 32, 16, 0.01


def sample_frames(
    path: PathLike, interval: float, longest: int
) -> Iterator[tuple[float, Array, tuple[int, int]]]:
    """Yield the time, a small copy and the full shape of a frame every ``interval`` seconds.

    A frame that is nearly the same as the last one yielded is left out.
    """
    due, last_glance = 0.0, None
    with _open_clip(path) as (container, stream):
        for frame in container.decode(stream):
            if batch_is_over():
                raise SkinError("it was not finished")
            time = _time_of(frame, stream)
            if time < due - 1e-6:
                continue
            due = (np.floor(time / interval + 1e-6) + 1) * interval
            small, shape = _pixels(frame, stream, longest)
            glance = shrink(small, _GLANCE_SIDE).astype(np.int16)
            if last_glance is None or _differ(glance, last_glance):
                last_glance = glance
                yield time, small, shape
        if last_glance is None:
            raise SkinError("the clip has no frames")


def read_frame(path: PathLike, time: float) -> Array:
    """The frame at ``time`` seconds from the start of a clip."""
    # Some containers cannot seek exactly; if the first try lands too late, start from the beginning.
    for seeks in (True, False):
        with _open_clip(path) as (container, stream):
            if seeks:
                container.seek((stream.start_time or 0) + int(time / stream.time_base), stream=stream)
            frame = next((f for f in container.decode(stream) if _time_of(f, stream) >= time - 1e-4), None)
            if frame is not None and (not seeks or _time_of(frame, stream) <= time + 1e-4):
                return _pixels(frame, stream, None)[0]
    raise SkinError(f"{path}: the clip ends before {time:g} s.")


@contextmanager
def _open_clip(path: PathLike) -> Iterator[tuple[Any, Any]]:
    try:
        import av
    except ImportError as error:
        raise SkinError(f"{path}: {NEEDS_PYAV}.") from error
    try:
        with Path(path).open("rb") as file, av.open(file, "r", container_options=_CONTAINERS) as container:
            stream: Any = container.streams.best("video")
            if stream is None:
                raise SkinError("the file holds no video")
            stream.codec_context.thread_type = "AUTO"
            yield container, stream
    except SkinError as error:
        raise SkinError(f"{path}: {error}.") from None
    except av.FFmpegError as error:
        raise SkinError(f"{path}: the clip is damaged, or is not video ({error.strerror}).") from None
    except OSError as error:
        raise SkinError(f"{path}: {error.strerror}.") from error


def _time_of(frame: Any, stream: Any) -> float:
    stamp = frame.dts if frame.pts is None else frame.pts
    return float(((stamp or 0) - (stream.start_time or 0)) * stream.time_base)


def _differ(one: Array, other: Array) -> bool:
    return one.shape != other.shape or bool(
        (np.abs(one - other).max(axis=2) > _CHANGED_LEVELS).mean() > _CHANGED_SHARE
    )


def _pixels(frame: Any, stream: Any, longest: int | None) -> tuple[Array, tuple[int, int]]:
    from av.video.reformatter import Interpolation

    shape = (
        frame.height,
        round(frame.width * (stream.sample_aspect_ratio or 1)),
    )  # broadcast pixels are not square
    height, width = fitted_shape(shape, longest or max(shape))
    untagged_hd = frame.colorspace == _UNSPECIFIED_MATRIX and frame.height >= _LEAST_HD_ROWS
    rgb = frame.to_ndarray(
        width=width,
        height=height,
        format="rgb24",
        src_colorspace="ITU709" if untagged_hd else None,
        interpolation=Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
    )
    pixels = to_srgb(rgb, Encoding("rgb", profile_for_codes(frame.color_primaries, frame.color_trc)))
    turns = round(frame.rotation / 90) % 4
    return packed(np.rot90(pixels, turns)), shape[::-1] if turns % 2 else shape
