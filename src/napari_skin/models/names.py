"""The names of the built-in models, apart from the models so that the command line starts at once."""

AUTOMATIC = "automatic"
"""The name of `detect_skin` as a detector."""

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
DETECTORS = (AUTOMATIC, *BUILT_IN_MODELS)

DEFAULT_OVERLAY = AUTOMATIC
