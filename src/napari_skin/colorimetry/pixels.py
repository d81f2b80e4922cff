"""What counts as an image, and how its pixels reach a kernel."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numpy import float32 as f32
from numpy.typing import ArrayLike, DTypeLike, NDArray

from napari_skin.arrays import Array
from napari_skin.errors import SkinError
from napari_skin.runtime.compiled import kernel
from napari_skin.runtime.maths import clamp
from napari_skin.runtime.threads import map_bands

_WORTH_PACKING = 1 << 17  # values
_OVERSHOOT = 0.01  # resampling leaves float pictures a little outside 0..1


def check_image(image: ArrayLike) -> Array:
    """Return one picture as an H x W x 3 or 4 array, or raise a `SkinError` that says what is wrong.

    Float values are checked where they are read, in `as_integers`.
    """
    picture = check_stack(image)
    if np.ndim(picture) != 3:
        raise SkinError(f"Expected one picture, H x W x 3 or 4, not a stack of shape {np.shape(picture)}.")
    return np.asarray(picture)


def array_like(values: ArrayLike) -> Any:
    """`np.asarray`, but lazy data stays lazy."""
    return values if hasattr(values, "shape") else np.asarray(values)


def check_stack(given: ArrayLike) -> Any:
    """`check_image` for (..., H, W, 3 or 4). It reads nothing."""
    image = array_like(given)
    if len(image.shape) < 3 or image.shape[-1] not in (3, 4):
        raise SkinError(f"Expected a colour image, H x W x 3 (RGB) or 4 (RGBA), not shape {image.shape}.")
    if 0 in image.shape:
        raise SkinError(f"The image is empty: its shape is {image.shape}.")
    if image.dtype.kind != "f" and not (image.dtype.kind == "u" and image.dtype.itemsize <= 2):
        raise SkinError(f"Expected uint8, uint16 or float (0 to 1) pixels, not {image.dtype}.")
    return image


def as_integers(band: Array) -> Array:
    """Rows x columns x channels in any type and layout, as contiguous read-only uint8 or uint16.

    Floats become uint16. One form per depth keeps down the number of kernels to compile. This copies
    unless the band is in that form already, so call it on bands of a large picture.
    """
    band = packed(band.astype(f32 if band.dtype.kind == "f" else band.dtype.newbyteorder("="), copy=False))
    if band.dtype.kind == "f":
        rounded = np.empty(band.shape, np.uint16)
        if _quantise(read_only(band.reshape(-1)), rounded.reshape(-1)):
            raise SkinError(_range_fault(band))
        band = rounded
    return read_only(band)


def white_of(dtype: DTypeLike) -> int:
    return 1 if np.dtype(dtype).kind == "f" else int(np.iinfo(cast(Any, dtype)).max)


def read_only(array: Array) -> Array:
    """A view that numba types the same way whether or not ``array`` is writable."""
    view = array.view()
    view.flags.writeable = False
    return view


def _range_fault(band: Array) -> str:
    if not np.isfinite(band).all():
        return "The image holds NaN or infinite values."
    worst = band.max() if band.max() > 1 + _OVERSHOOT else band.min()
    return f"Float pixels must lie in 0 to 1, but the image holds {worst:g}. Scale it, or pass uint8."


def packed(picture: Array) -> Array:
    """`np.ascontiguousarray` for H x W x channels, several times as fast on a turned picture."""
    if picture.strides[1] == picture.shape[2] * picture.itemsize or picture.size < _WORTH_PACKING:
        return np.ascontiguousarray(picture)
    copy = np.empty(picture.shape, picture.dtype)
    map_bands(lambda rows: _pack(read_only(picture[rows]), copy[rows]), *picture.shape[:2])
    return copy


@kernel
def _pack(band: Array, copy: Array) -> None:
    for left in range(0, band.shape[1], 64):  # in tiles, so that a turned picture stays in the cache
        source, target = band[:, left : left + 64], copy[:, left : left + 64]
        for row in range(source.shape[0]):
            for channel in range(source.shape[2]):
                for column in range(source.shape[1]):
                    target[row, column, channel] = source[row, column, channel]


@kernel
def _quantise(values: Array, rounded: Array) -> bool:
    faulty = False
    for i in range(values.size):
        value = values[i]
        faulty |= not abs(value - np.float32(0.5)) <= np.float32(0.5 + _OVERSHOOT)
        rounded[i] = np.int32(clamp(value, f32(0), f32(1)) * np.float32(65535) + np.float32(0.5))
    return faulty


def map_pixels(
    fill: Callable[[Array, Array], object], image: ArrayLike, dtype: DTypeLike, tail: tuple[int, ...] = ()
) -> Array:
    """Give each pixel of a picture or stack a value of shape ``tail``, on all cores.

    ``fill(pixels, out)`` gets N x channels `as_integers` and N values to write. Chunked input (Dask, Zarr)
    gives a Dask array, computed when it is read.
    """
    source = check_stack(image)
    if getattr(source, "chunks", None):
        return _map_lazily(fill, source, dtype, tail)
    stack = np.asarray(source)
    out = np.empty(stack.shape[:-1] + tail, dtype)

    def fill_band(plane: tuple[int, ...], rows: slice) -> None:
        fill(
            as_integers(stack[plane][rows]).reshape(-1, stack.shape[-1]), out[plane][rows].reshape(-1, *tail)
        )

    for plane in np.ndindex(stack.shape[:-3]):
        map_bands(partial(fill_band, plane), *stack.shape[-3:-1])
    return out


def as_dask(chunked: Any) -> Any:
    """A Dask array over a Dask or Zarr array, or any other that can be sliced."""
    import dask.array

    if isinstance(chunked, dask.array.Array):
        return chunked
    tiles = (*(1,) * (len(chunked.shape) - 3), 1024, 1024, 1024)[-len(chunked.shape) :]
    return dask.array.from_array(chunked, chunks=getattr(chunked, "chunks", None) or tiles, name=False)


def _map_lazily(
    fill: Callable[[Array, Array], object], chunked: Any, dtype: DTypeLike, tail: tuple[int, ...]
) -> Array:
    source = as_dask(chunked).rechunk({-1: -1})
    work = partial(map_pixels, fill, dtype=dtype, tail=tail)
    dropped = () if tail else source.ndim - 1
    return map_lazily(work, source, chunks=(*source.chunks[:-1], *zip(tail)), dtype=dtype, drop_axis=dropped)


def map_lazily(
    work: Callable[..., Array], *arrays: Any, chunks: tuple[Any, ...], dtype: DTypeLike, **layout: Any
) -> Array:
    """`dask.array.map_blocks`, told enough that it neither hashes the photograph nor tries ``work`` out."""
    from dask.array import map_blocks

    meta, name = np.empty((0,) * len(chunks), dtype), f"skin-{uuid.uuid4().hex}"
    return cast(Array, map_blocks(work, *arrays, chunks=chunks, dtype=dtype, meta=meta, name=name, **layout))


def to_uint8(image: ArrayLike) -> NDArray[np.uint8]:
    """The same picture at 8 bits. A uint8 array comes back as it is."""
    picture = check_image(image)
    if picture.dtype == np.uint8:
        return picture
    return map_pixels(
        lambda deep, out: np.floor_divide(deep + np.uint32(128), 257, out=out, casting="unsafe"),
        picture,
        np.uint8,
        picture.shape[-1:],
    )


def labels_by_plane(
    labels: ArrayLike | None, shape: tuple[int, ...]
) -> Callable[[tuple[int, ...]], Array | None]:
    """For a picture or stack of ``shape``. Labels of only rows and columns serve every plane."""
    if labels is None:
        return lambda plane: None
    given = array_like(labels)
    if tuple(given.shape) not in (shape[:-1], shape[-3:-1]):
        raise SkinError(f"The labels have shape {given.shape}, but the image has {shape[:-1]}.")
    return lambda plane: np.asarray(given[plane] if len(given.shape) > 2 else given)
