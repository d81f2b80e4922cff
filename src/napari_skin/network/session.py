"""The network on ONNX Runtime, which is kept offline, and asleep between passes."""

import os
import threading
from functools import cache
from importlib.resources import files
from typing import Any

from napari_skin.arrays import Floats
from napari_skin.runtime.threads import CORES, is_crowded

SIDE_MULTIPLE = 32

_MOST_THREADS = 4  # its layers are too small to share among more
_loading = threading.Lock()


def run_network(rgb: Floats) -> tuple[Floats, Floats]:
    """H x W skin logits and a 15 x H/8 x W/8 face map, from 3 x H x W sRGB in 0..1."""
    with _loading:
        session = _session(1 if is_crowded() else min(CORES, _MOST_THREADS))
    skin, faces = session.run(None, {"rgb": rgb[None]})
    return skin[0, 0], faces[0]


@cache
def _session(threads: int) -> Any:
    # Official builds keep a device identifier and report to Microsoft, from the moment that they are imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # older builds for Windows ignore the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    weights = (files(__package__) / "network.onnx").read_bytes()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
