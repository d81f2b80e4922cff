"""The names of the built-in models, apart from the models so that the command line starts at once."""

AUTOMATIC = "automatic"
"""Stands for `detect_skin` wherever a model can be chosen for an overlay."""

BUILT_IN_MODELS = (
    "ellipsoid",
    "ellipse",
    "multi-ellipse",
    "multi-ellipse-u",
    "gaussian",
    "cbcr-box",
    "table1-caucasian",
    "table1-asian",
    "table1-african",
)

DEFAULT_OVERLAY = AUTOMATIC
