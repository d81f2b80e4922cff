"""Frames of video clips, upright and in sRGB. Needs PyAV, the ``video`` extra."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from napari_skin.arrays import Array
from napari_skin.colorimetry.pixels import packed, to_uint8
from napari_skin.errors import SkinError
from napari_skin.photos.colour_management import to_srgb
from napari_skin.photos.orientation import Orientation
from napari_skin.photos.profiles import HLG, PQ, space_for_codes
from napari_skin.photos.resizing import fitted_shape, shrink
from napari_skin.photos.stored import Encoding
from napari_skin.runtime.batch import batch_is_over
from napari_skin.types import PathLike

NEEDS_PYAV = "clips need the video extra; install it with: pip install av"

# A playlist named like a clip must not make FFmpeg fetch what it lists.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,mxf"}
_MAY_RESTART = ("mpeg", "mpegts", "mpegvideo")
_LONGEST_GAP = 10  # seconds
_UNSPECIFIED_MATRIX, _LEAST_HD_ROWS = 2, 720
_GLANCE_SIDE, _CHANGED_LEVELS, _CHANGED_SHARE = 32, 16, 0.01


def sample_frames(
    path: PathLike, interval: float, longest: int
) -> Iterator[tuple[float, Array, tuple[int, int]]]:
    """Yield the time, a small copy and the full shape of a frame every ``interval`` seconds.

    A frame that is nearly the same as the last one yielded is left out.
    """
    due, last_glance = 0.0, None
    # Decoding several frames at once is faster, but then a damaged one takes its neighbours with it.
    for is_careful in (False, True):
        with _open_clip(path, threads=not is_careful) as (container, stream), suppress(_Damaged):
            for frame in _frames(_packets(container, stream), stream, is_careful):
                if batch_is_over():
                    raise SkinError("it was not finished")
                if (time := _time_of(frame, stream)) < due - 1e-6:
                    continue
                due = (np.floor(time / interval + 1e-6) + 1) * interval
                small, shape = _pixels(frame, stream, longest)
                glance = shrink(small, _GLANCE_SIDE).astype(np.int16)
                if last_glance is None or _differ(glance, last_glance):
                    last_glance = glance
                    yield time, small, shape
            if last_glance is None:
                raise SkinError("the clip is damaged, or has no frames")
            return


def read_frame(path: PathLike, time: float) -> Array:
    """The frame at ``time`` seconds from the start of a clip."""
    # Some containers cannot seek exactly; if the first try lands too late, start from the beginning.
    for seeks in (True, False):
        with _open_clip(path, threads=False) as (container, stream):
            if seeks and container.format.name in _MAY_RESTART:
                continue
            if seeks:
                container.seek((stream.start_time or 0) + int(time / stream.time_base), stream=stream)
            frames = _frames(_from_key_frame(_packets(container, stream), stream, time), stream, True)
            frame = next((f for f in frames if _time_of(f, stream) >= time - 1e-4), None)
            if frame is not None and (not seeks or _time_of(frame, stream) <= time + 1e-4):
                return _pixels(frame, stream, None)[0]
    raise SkinError(f"{path}: the clip ends before {time:g} s.")


class _Damaged(Exception):
    pass


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """As far as the file goes, on one clock: where timestamps start again or leap, they are made to run on."""
    import av

    shift, expected, may_restart = 0, None, container.format.name in _MAY_RESTART
    step = round(1 / ((stream.guessed_rate or 25) * stream.time_base))
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            if not packet.size:
                continue
            if packet.dts is not None:
                leap = 0 if expected is None else packet.dts + shift - expected
                if leap < -2 * step or (may_restart and leap * stream.time_base > _LONGEST_GAP):
                    shift -= leap
                packet.dts += shift
                expected = packet.dts + (packet.duration or step)
            if packet.pts is not None:
                packet.pts += shift
            yield packet


def _from_key_frame(packets: Iterator[Any], stream: Any, time: float) -> Iterator[Any]:
    """Leave out what lies before the last key frame up to ``time``, without decoding it."""
    held: list[Any] = []
    for packet in packets:
        if _time_of(packet, stream) > time + 1e-4:
            return chain(held, [packet], packets)
        held = [packet] if packet.is_keyframe else [*held, packet]
    return iter(held)


def _frames(packets: Iterator[Any], stream: Any, is_careful: bool) -> Iterator[Any]:
    import av

    for packet in chain(packets, [None]):
        try:
            yield from stream.codec_context.decode(packet)
        except av.FFmpegError:
            if not is_careful:
                raise _Damaged from None


@contextmanager
def _open_clip(path: PathLike, *, threads: bool) -> Iterator[tuple[Any, Any]]:
    try:
        import av
    except ImportError as error:
        raise SkinError(f"{path}: {NEEDS_PYAV}.") from error
    try:
        with Path(path).open("rb") as file, av.open(file, "r", container_options=_CONTAINERS) as container:
            stream: Any = container.streams.best("video")
            if stream is None:
                raise SkinError("the file holds no video")
            stream.codec_context.thread_type = "AUTO" if threads else "SLICE"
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
        format="gbrp16le"
        if frame.color_trc in (PQ, HLG)
        else "rgb24",  # FFmpeg garbles rgb48 with these flags
        src_colorspace="ITU709" if untagged_hd else None,
        interpolation=Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
    )
    pixels = to_uint8(to_srgb(rgb, Encoding("rgb", space_for_codes(frame.color_primaries, frame.color_trc))))
    turn = _orientation(frame)
    return packed(turn.upright(pixels)), turn.upright_shape(shape)


def _orientation(frame: Any) -> Orientation:
    """From the display matrix, under which a stored (x, y) is shown at (ax + cy, bx + dy)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return Orientation(True, b < 0, c < 0) if abs(b) > abs(a) else Orientation(False, d < 0, a < 0)
