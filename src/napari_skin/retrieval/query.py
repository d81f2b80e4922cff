"""What a search asks for."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from napari_skin.colorimetry import srgb
from napari_skin.defaults import DEFAULT_METHOD, FACE_MODEL, FRAMINGS, Framing, Method, Rank
from napari_skin.errors import SkinError, SkinWarning, check_choice, check_number
from napari_skin.faces.bare_skin import NO_BARE_SKIN
from napari_skin.faces.face import Face
from napari_skin.models.loading import ModelLike
from napari_skin.retrieval.dates import period
from napari_skin.segments.features import Segment
from napari_skin.types import PathLike

ExampleLike = Face | Segment | str | Sequence[float]


@dataclass(frozen=True)
class Example:
    colour: tuple[float, ...] | None
    """sRGB in 0..1. A face in a monochrome picture has none."""
    area_share: float | None = None
    is_covered: bool = False
    spread: tuple[int, ...] = ()


def as_example(given: Any) -> Example:
    """From a `Face`, a `Segment`, a `Hit`, "#a07e56", or three numbers: whole in 0..255, or floats in 0..1."""
    given = getattr(given, "face", given)
    if isinstance(given, Face | Segment):
        seen = None if getattr(given, "monochrome", False) else given.colour
        return Example(
            seen, given.area_share, getattr(given, "reason", "") == NO_BARE_SKIN, getattr(given, "spread", ())
        )
    with suppress(TypeError, ValueError):
        colour = np.asarray(
            srgb.from_hex("#" + given.strip().lstrip("#")) if isinstance(given, str) else given
        )
        unit = colour / 255 if colour.dtype.kind in "iu" else colour.astype(float)
        if unit.shape == (3,) and 0 <= unit.min() <= unit.max() <= 1:
            return Example(tuple(unit.tolist()))
    shown = repr(given) if isinstance(given, str | tuple) else type(given).__name__
    raise SkinError(f'The example must be one face, one segment or a colour such as "#a07e56", not {shown}.')


@dataclass(frozen=True, kw_only=True)
class Query:
    """`Index.search` explains each field."""

    example: Example | None = None
    rank: Rank = "similarity"
    memory: float | None = None
    faces: int | None = None
    at_least: bool = False
    min_similarity: float | None = None
    scale_within: float | None = None
    ita: tuple[float, float] | None = None
    monk: tuple[int, int] | None = None
    size: Framing | tuple[float, float] | None = None
    nobody: bool = False
    skin: tuple[float, float] | None = None
    subfolder: PathLike | None = None
    since: str | date | None = None
    until: str | date | None = None
    fold: bool = False
    method: Method = DEFAULT_METHOD
    model: ModelLike = FACE_MODEL

    def __post_init__(self) -> None:
        check_choice("ranking", self.rank, Rank)
        check_choice("method", self.method, Method)
        check_number("The number of faces", self.faces, 0, whole=True, optional=True)
        check_number("The memory m", self.memory, 0, 1, optional=True)
        check_number("min_similarity", self.min_similarity, 0, 1, optional=True)
        check_number("scale_within", self.scale_within, 1, optional=True)
        if isinstance(self.size, str):
            check_choice("size", self.size, Framing)
        if self.period[0] >= self.period[1]:
            raise SkinError(f"No day is both since {self.since} and until {self.until}.")
        if self.nobody and (self.rank != "count" or self.faces or self.size):
            raise SkinError("A search for no people takes no example, size or number of faces.")
        ranges = (
            ("ITA", self.ita, -90, 90),
            ("Monk", self.monk, 1, 10),
            ("skin", self.skin, 0, 1),
            ("size", self.sizes, 0, 1),
        )
        for name, ends, least, most in ranges:
            if ends is not None and (np.shape(ends) != (2,) or not least <= ends[0] <= ends[1] <= most):
                raise SkinError(
                    f"The {name} range must be a low and a high end in {least} to {most}, not {ends}."
                )
        if self.rank == "count" and self.faces is None:
            raise SkinError("Ranking by count needs the number of faces.")
        example = self.example
        if self.needs_colour and (example is None or example.colour is None):
            if example is None:
                raise SkinError("Searching by similarity needs an example: a face, a segment or a colour.")
            raise SkinError("The example is monochrome, so it has no skin colour. Search by scale.")
        if self.needs_colour and example is not None and example.is_covered:
            warnings.warn(f"{NO_BARE_SKIN} The example's colour is a poor guide.", SkinWarning, stacklevel=4)
        if self.needs_scale and (example is None or not example.area_share):
            raise SkinError("Searching by scale needs a face or a segment as the example.")

    @property
    def sizes(self) -> tuple[float, float] | None:
        return FRAMINGS[self.size] if isinstance(self.size, str) else self.size

    @property
    def period(self) -> tuple[float, float]:
        start = -np.inf if self.since is None else period(self.since)[0]
        return start, np.inf if self.until is None else period(self.until)[1]

    @property
    def needs_colour(self) -> bool:
        return self.rank == "similarity" or self.min_similarity is not None

    @property
    def needs_scale(self) -> bool:
        return self.rank == "scale" or self.scale_within is not None


def query_for(example: Any, rank: Rank | None, **options: Any) -> Query:
    """With the ranking that suits what is given. Filters alone ask for all that passes them."""
    if example is not None:
        return Query(example=as_example(example), rank=rank or "similarity", **options)
    if options.get("faces") is None and any(
        options.get(name) is not None for name in ("ita", "monk", "size")
    ):
        options |= {"faces": 1, "at_least": True}
    elif options.get("faces") is None and any(
        options.get(name) for name in ("nobody", "skin", "subfolder", "since", "until")
    ):
        options |= {"faces": 0, "at_least": not options.get("nobody")}
    return Query(rank=rank or ("similarity" if options.get("faces") is None else "count"), **options)
