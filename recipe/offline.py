"""ONNX Runtime without its telemetry, which starts as soon as it is imported."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

__all__ = ["onnxruntime"]
