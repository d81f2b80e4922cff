"""What every skin model can do."""

import json
import math
from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache, partial
from numbers import Real
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from pydantic import BaseModel, ConfigDict, Field

from napari_skin.colorimetry.pixels import Array, Floats, map_pixels
from napari_skin.colorimetry.spaces import Space, conversion, convert_colours, new_planes
from napari_skin.errors import SkinError
from napari_skin.models.colour_table import look_up_codes, new_table
from napari_skin.models.geometry import Outline
from napari_skin.models.mask_table import MaskTable, look_up_mask
from napari_skin.models.phi_codes import (
    NEVER,
    last_code_within,
    phi_of_codes,
    probability_of_codes,
    translate,
)
from napari_skin.models.surfaces import Surface, compute_codes
from napari_skin.models.tiles import WHOLE, TileScorer
from napari_skin.photos.outputs import write_output
from napari_skin.runtime.files import PathLike

FORMAT = "napari-skin model"
FORMAT_VERSION = 1
RHO_RANGE = (1e-9, 1e9)
_PIXELS_WORTH_A_TABLE = 3_000_000

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class Stored(BaseModel):
    """Immutable, validated data of the model file."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


class TrainingRecord(Stored):
    """What a model was trained on."""

    sources: tuple[str, ...] = ()
    """The folders or layers that the photographs came from."""
    fingerprints: tuple[str, ...] = ()
    """One for each photograph, by which an evaluation tells whether the model has seen it."""
    skin_pixels: int = 0
    other_pixels: int = 0
    settings: tuple[tuple[str, str | float | bool], ...] = ()


class SkinModel(Stored):
    """A region of colour space that counts as skin: where the model's Phi is at most ``rho``.

    Models are immutable. Images are (..., H, W, 3 or 4) sRGB arrays of uint8, uint16, or float in 0..1;
    Dask or Zarr input gives a Dask array. Fully transparent pixels are never skin.
    """

    kind: str
    name: str
    description: str = ""
    space: Space = "cielab"
    rho: float = Field(default=1.0, ge=RHO_RANGE[0], le=RHO_RANGE[1])
    trained_on: TrainingRecord | None = None

    def probability(self, image: ArrayLike, *, rho: float | None = None) -> Floats:
        """A float32 score in 0..1 for each pixel, 0.5 on the boundary. It is not a calibrated chance."""
        values = probability_of_codes(self._checked(rho), self.kind == "histogram")
        return self._map_codes(partial(translate, values), image, np.float32)

    def mask(self, image: ArrayLike, *, rho: float | None = None) -> NDArray[np.bool_]:
        """True exactly where `probability` is at least 0.5."""
        boundary = self._checked(rho)
        bits = _mask_table_of(self.with_rho(boundary)).bits() if _is_worth_a_table(image) else None
        if bits is not None:
            return map_pixels(
                lambda pixels, out: look_up_mask(bits, pixels, out.view(np.uint8)), image, np.bool_
            )
        last_within = last_code_within(boundary)
        return self._map_codes(lambda codes, out: np.less_equal(codes, last_within, out=out), image, np.bool_)

    def phi(self, image: ArrayLike) -> Floats:
        """The smallest rho at which each pixel counts as skin; infinite where none does."""
        return self._map_codes(partial(translate, phi_of_codes()), image, np.float32)

    def scorer(self, picture: Array, labels: Array | None = None) -> TileScorer:
        """A colour is judged alike wherever it lies, so neither the picture nor its labels matter."""
        return lambda pixels, rho, extent=WHOLE: self.probability(pixels, rho=rho)

    def with_rho(self, rho: float) -> Self:
        """The same model with another boundary."""
        return self.model_copy(update={"rho": self._checked(rho)})

    def renamed(self, name: str) -> Self:
        return self.model_copy(update={"name": str(name)})

    def adapted(self, colour: ArrayLike, memory: float) -> Self:
        """Move the chroma centre to ``memory`` * its own + (1 - ``memory``) * the sRGB ``colour``'s.

        This is eq. 3 of Avrithis et al. The shape stays as it is.
        """
        if not 0 <= memory <= 1:
            raise SkinError(f"The memory m must lie in 0 to 1, not {memory}.")
        lightness, *chroma = convert_colours(colour, self.space).tolist()
        x, y = ((1 - memory) * (np.array(chroma) - self.chroma_centre(lightness))).tolist()
        return self._moved(x, y)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as JSON, which `load_model` reads back exactly.

        Without ``overwrite``, a file that was edited, or that is not napari-skin's, raises a `SkinError`.
        """
        fields = {"format": FORMAT, "version": FORMAT_VERSION, **self.model_dump(mode="json")}
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
        write_output(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode(), overwrite=overwrite)

    def outline(self, lightness: float | None = None) -> Outline | None:
        """The boundary at ``rho`` in a slice of constant lightness, or a typical one if none is given.

        None where the model has no ellipse.
        """
        return None

    @abstractmethod
    def chroma_centre(self, lightness: float) -> tuple[float, ...]:
        """The most skin-like chroma at a lightness."""

    @abstractmethod
    def figures(self) -> dict[str, str]:
        """The centre, axes, angle and coefficients, as text for people."""

    @abstractmethod
    def surface(self) -> Surface:
        """Phi for the scoring kernel."""

    @abstractmethod
    def _moved(self, x: float, y: float) -> Self:
        """The model, shifted along the two chroma axes."""

    def _checked(self, rho: object) -> float:
        return self.rho if rho is None else check_rho(rho)

    def _map_codes(
        self, finish: Callable[[Array, Array], object], image: ArrayLike, dtype: DTypeLike
    ) -> Array:
        model = self if self.rho == 1 else self.with_rho(1)  # Phi is the same at every rho
        shape = _surface_of(model)
        table = _table_of(model) if _is_worth_a_table(image) else None

        def fill(pixels: Array, out: Array) -> None:
            codes, how = np.empty(len(pixels), np.uint16), conversion(self.space, pixels.dtype)
            if table is None:
                compute_codes(pixels, how, shape, new_planes(), codes)
            else:
                look_up_codes(pixels, how, shape, new_planes(), table, codes)
            if pixels.shape[1] == 4:
                codes[pixels[:, 3] == 0] = NEVER
            finish(codes, out)

        return map_pixels(fill, image, dtype)

    def __repr__(self) -> str:
        figures = "".join(f"\n  {label}: {text}" for label, text in self.figures().items())
        return f"<{self.kind} model {self.name!r} in {self.space}, rho {self.rho:g}{figures}>"

    __str__ = __repr__


def check_rho(rho: object) -> float:
    if not isinstance(rho, Real) or not RHO_RANGE[0] <= float(rho) <= RHO_RANGE[1]:
        raise SkinError(f"rho must be a positive number, such as 1, not {rho!r}.")
    return float(rho)


@lru_cache(maxsize=32)
def _surface_of(model: SkinModel) -> Surface:
    return model.surface()


@lru_cache(maxsize=3)
def _table_of(model: SkinModel) -> Array:
    return new_table()


@lru_cache(maxsize=8)
def _mask_table_of(model: SkinModel) -> MaskTable:
    return MaskTable(model.mask)


def _is_worth_a_table(image: ArrayLike) -> bool:
    is_bytes = isinstance(image, np.ndarray) and image.dtype == np.uint8
    return is_bytes and math.prod(np.shape(image)[:-1]) >= _PIXELS_WORTH_A_TABLE


def listed(values: ArrayLike, style: str = ".1f") -> str:
    """Numbers for `SkinModel.figures`."""
    return ", ".join(format(value, style) for value in np.ravel(values).tolist())
