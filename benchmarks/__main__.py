"""Run the benchmarks on your own photographs: python benchmarks PATH... [--only NAME...]

The exit status is 1 if a target is missed.
"""

import argparse
import importlib
import platform
import sys
from pathlib import Path

from harness import large, missed

from napari_skin.photos.walking import find_photographs
from napari_skin.runtime.threads import CORES

NAMES = (
    "models",
    "labelling",
    "training",
    "segments",
    "faces",
    "retrieval",
    "detection",
    "tone",
    "calibration",
    "auditing",
    "correction",
    "kernels",
    "starting",
    "interfaces",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "paths", nargs="+", type=Path, help="photographs of people, some of 10 megapixels or more"
)
parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
arguments = parser.parse_args()

photographs = [found.path.resolve() for found in find_photographs(arguments.paths).photographs]
if not large(photographs):
    sys.exit("Give at least one photograph of 10 megapixels or more.")
print(
    f"{len(photographs)} photographs; {CORES} cores, {platform.machine()}, Python {platform.python_version()}"
)
for name in arguments.only:
    print(f"\n{name}")
    importlib.import_module(name).run(photographs)


if missed:
    sys.exit("\nTargets missed:\n  " + "\n  ".join(missed))
