"""The choices and defaults of finding faces, apart from it so that they load at once."""

from typing import Literal

Method = Literal["appearance", "colour"]

DEFAULT_METHOD: Method = "appearance"
LIKELY = 0.5
"""The probability from which a face counts."""
FAINT = 0.1
"""The probability from which the index keeps a face, and a click can pick one."""
FACE_MODEL = "gaussian"
"""The skin model that segments are judged by unless another is given."""
CLOSE_MEMORY = 0.3
"""The paper's memory m for following one example closely."""
