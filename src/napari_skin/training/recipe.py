"""The choices of training and evaluation, and their defaults. Light enough for ``--help``."""

from dataclasses import asdict, dataclass
from typing import Literal, get_args

from napari_skin.errors import check_choice, check_number

Kind = Literal["ellipse", "multi-ellipse", "ellipsoid", "gaussian", "histogram"]
FitSpace = Literal["cielab", "cam02-ucs"]
Centre = Literal["distinct", "weighted"]
Smoothing = Literal["axes", "u"]

KINDS: tuple[Kind, ...] = get_args(Kind)
EVALUATED_MODELS = ("ellipse", "multi-ellipse", "ellipsoid")
"""The three that Zeng and Luo compare."""
FOLDS = 5
MOST_FOLDS = 20
DARKEST_SHARE = 0.25

HELP = {
    "kind": "The model's shape. Only the histogram needs pixels that are labelled not skin.",
    "space": "The colour space to fit in. The Gaussian is always in Cr-Cb.",
    "coverage": "The share of the counted skin inside the boundary. By default Zeng and Luo's: 0.95 for the "
    "ellipse and 0.9 for the others. The histogram's boundary is by default at even odds.",
    "drop_rarest": "The share of each photograph's skin, of its rarest colours, that is not counted.",
    "centre": "The mean of the distinct colours, as in Zeng and Luo's eq. 2, or the mean of the pixels.",
    "smoothing": "Smooth a multi-ellipse by its axes and angle, or by its u coefficients.",
    "taper": "Shrink a multi-ellipse at lightnesses where little skin was labelled.",
    "cross_validate": "Score each trained model by training it again on these photographs, "
    "each time without those that it is then scored on.",
    "folds": "The number of parts that cross-validation deals the photographs into.",
}
"""For options and tooltips."""

_PUBLISHED_COVERAGE = {"ellipse": 0.95, "multi-ellipse": 0.9, "ellipsoid": 0.9, "gaussian": 0.9}
_CHOICES = {"kind": Kind, "space": FitSpace, "centre": Centre, "smoothing": Smoothing}


@dataclass(frozen=True)
class Recipe:
    """How to train a model. `train` explains the fields."""

    kind: Kind = "ellipsoid"
    space: FitSpace = "cielab"
    coverage: float | None = None
    drop_rarest: float = 0.1
    centre: Centre = "distinct"
    smoothing: Smoothing = "axes"
    taper: bool = True

    def __post_init__(self) -> None:
        for field, choices in _CHOICES.items():
            check_choice(field, getattr(self, field), choices)
        check_number("The coverage", self.coverage, 1e-6, 1, optional=True)
        check_number("The share to drop", self.drop_rarest, 0, 0.999999)

    @property
    def name(self) -> str:
        """What a model is called unless it is given a name."""
        plain = self.space == Recipe.space or self.kind == "gaussian"
        return f"trained {self.kind}" if plain else f"trained {self.kind} {self.space}"

    @property
    def share_inside(self) -> float | None:
        """The coverage to fit. None for a histogram that keeps its boundary at even odds."""
        return _PUBLISHED_COVERAGE.get(self.kind) if self.coverage is None else float(self.coverage)

    def recorded(self) -> tuple[tuple[str, str | float | bool], ...]:
        """The settings as a `TrainingRecord` holds them."""
        fields = asdict(self) | {"coverage": self.share_inside, "drop_rarest": float(self.drop_rarest)}
        return tuple((field, value) for field, value in fields.items() if value is not None)
