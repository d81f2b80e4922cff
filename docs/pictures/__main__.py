"""Redraw the manual's pictures, from scikit-image's bundled photographs: xvfb-run -a python docs/pictures"""

import subprocess
import sys
from pathlib import Path

for script in sorted(Path(__file__).parent.glob("[!_]*.py")):
    subprocess.run([sys.executable, script], check=True)
