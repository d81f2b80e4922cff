"""What every skin model can do."""

from abc import abstractmethod
from functools import lru_cache, partial
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from napari_skin.arrays import Array, Floats
from napari_skin.colorimetry.spaces import Space, convert_colours
from napari_skin.errors import check_number
from napari_skin.models.geometry import Outline
from napari_skin.models.phi_codes import (
    last_code_within,
    phi_of_codes,
    probability_of_codes,
    translate,
)
from napari_skin.models.scoring import PhiScorer
from napari_skin.photos.outputs import write_output
from napari_skin.photos.resizing import WHOLE, Extent
from napari_skin.runtime.compiled import ColourStep
from napari_skin.runtime.records import Frozen
from napari_skin.types import PathLike

FORMAT_VERSION = 1
RHO_RANGE = (1e-9, 1e9)


class TrainingRecord(Frozen):
    """What a model was trained on."""

    sources: tuple[str, ...] = ()
    """The folders or layers that the photographs came from."""
    fingerprints: tuple[str, ...] = ()
    """One for each photograph, by which an evaluation tells whether the model has seen it."""
    skin_pixels: int = 0
    other_pixels: int = 0
    settings: tuple[tuple[str, str | float | bool], ...] = ()


class TileScorer(Protocol):
    def __call__(self, pixels: Array, rho: float, extent: Extent = WHOLE) -> Floats:
        """The skin probability of a tile that shows ``extent`` of the photograph, at any resolution."""


class SkinModel(Frozen):
    """A region of colour space that counts as skin: where Phi is at most ``rho``.

    Phi rises from 0 with the distance from skin. It is the ellipse's quadratic form, or a histogram's odds against
    skin. Models are immutable, and fully transparent pixels are never skin.
    """

    kind: str
    name: str
    description: str = ""
    space: Space = "cielab"
    rho: float = Field(default=1.0, ge=RHO_RANGE[0], le=RHO_RANGE[1])
    trained_on: TrainingRecord | None = None

    def probability(self, image: ArrayLike, *, rho: float | None = None) -> Floats:
        """Score each pixel. The score is not a calibrated chance.

        Parameters
        ----------
        image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
            Dask or Zarr input gives a Dask array.
        rho : float, optional
            The most Phi that counts as skin; by default, the model's own.

        Returns
        -------
        (..., H, W) float32 array
            In 0..1, and 0.5 on the boundary.

        Examples
        --------
        >>> skin_and_sky = np.uint8([[[200, 150, 120], [90, 140, 230]]])
        >>> (ns.load_model("ellipsoid").probability(skin_and_sky) > 0.5).tolist()
        [[True, False]]
        """
        values = probability_of_codes(self._checked(rho), self.kind == "histogram")
        return self._phi_scorer().map_codes(partial(translate, values), image, np.float32)

    def mask(self, image: ArrayLike, *, rho: float | None = None) -> NDArray[np.bool_]:
        """Find the pixels inside the boundary.

        Parameters
        ----------
        image, rho
            As for `probability`.

        Returns
        -------
        (..., H, W) bool array
            True exactly where `probability` is at least 0.5.

        Examples
        --------
        >>> ns.load_model("ellipsoid").mask(np.uint8([[[200, 150, 120]]])).tolist()
        [[True]]
        """
        return self._phi_scorer().mask(image, last_code_within(self._checked(rho)))

    def phi(self, image: ArrayLike) -> Floats:
        """The least rho at which each pixel counts as skin.

        Parameters
        ----------
        image : (..., H, W, 3 or 4) sRGB array of uint8, uint16, or float in 0..1
            Dask or Zarr input gives a Dask array.

        Returns
        -------
        (..., H, W) float32 array
            Infinite where none does.

        Examples
        --------
        >>> bool(ns.load_model("ellipsoid").phi(np.uint8([[[90, 140, 230]]])) > 1)
        True
        """
        return self._phi_scorer().map_codes(partial(translate, phi_of_codes()), image, np.float32)

    def phi_codes(self, image: ArrayLike) -> Array:
        """`phi` in the 16 bits of `models.phi_codes`."""
        return self._phi_scorer().map_codes(lambda codes, out: np.copyto(out, codes), image, np.uint16)

    def scorer(self, picture: Array, labels: Array | None = None) -> TileScorer:
        """A colour is judged alike wherever it lies, so neither the picture nor its labels matter."""
        return lambda pixels, rho, extent=WHOLE: self.probability(pixels, rho=rho)

    def with_rho(self, rho: float) -> Self:
        """The same model with another boundary.

        Parameters
        ----------
        rho : float
            The most Phi that counts as skin.

        Returns
        -------
        SkinModel

        Examples
        --------
        >>> ns.load_model("ellipsoid").with_rho(2).rho
        2.0
        """
        return self.model_copy(update={"rho": self._checked(rho)})

    def renamed(self, name: str) -> Self:
        """The same model under another name.

        Parameters
        ----------
        name : str

        Returns
        -------
        SkinModel

        Examples
        --------
        >>> ns.load_model("ellipsoid").renamed("mine").name
        'mine'
        """
        return self.model_copy(update={"name": str(name)})

    def adapted(self, colour: ArrayLike, memory: float) -> Self:
        """Move the chroma centre towards a colour, by Avrithis et al.'s eq. 3. The shape stays.

        Parameters
        ----------
        colour : (3,) sRGB array of uint8, uint16, or float in 0..1
        memory : float
            From 0, which moves it onto the colour, to 1, which leaves it.

        Returns
        -------
        SkinModel

        Examples
        --------
        >>> np.round(ns.load_model("ellipse").adapted(np.uint8([160, 126, 86]), 0).centre).tolist()
        [10.0, 27.0]
        """
        check_number("The memory m", memory, 0, 1)
        lightness, *chroma = convert_colours(colour, self.space).tolist()
        x, y = ((1 - memory) * (np.array(chroma) - self.chroma_centre(lightness))).tolist()
        return self._moved(x, y)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as JSON, which `load_model` reads back exactly.

        Parameters
        ----------
        path : path
        overwrite : bool
            Also replace a file that was edited, or that is not napari-skin's.

        Examples
        --------
        >>> ns.load_model("ellipsoid").save("model.json")
        """
        write_output(path, self.as_file("model", FORMAT_VERSION), overwrite=overwrite)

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
    def surface(self) -> ColourStep:
        """Phi for the scoring kernel."""

    @abstractmethod
    def _moved(self, x: float, y: float) -> Self:
        """The model, shifted along the two chroma axes."""

    def _checked(self, rho: object) -> float:
        return self.rho if rho is None else check_rho(rho)

    def _phi_scorer(self) -> PhiScorer:
        return _phi_scorer_of(self if self.rho == 1 else self.with_rho(1))  # Phi is the same at every rho

    def __repr__(self) -> str:
        figures = "".join(f"\n  {label}: {text}" for label, text in self.figures().items())
        return f"<{self.kind} model {self.name!r} in {self.space}, rho {self.rho:g}{figures}>"

    __str__ = __repr__


def check_rho(rho: Any) -> float:
    check_number("rho", rho, *RHO_RANGE)
    return float(rho)


@lru_cache(maxsize=4)
def _phi_scorer_of(model: SkinModel) -> PhiScorer:
    return PhiScorer(model.space, model.surface())


def listed(values: ArrayLike, style: str = ".1f") -> str:
    """Numbers for `SkinModel.figures`."""
    return ", ".join(format(value, style) for value in np.ravel(values).tolist())
