"""Set up whatever is missing, then run napari-skin or its tests.

    python3 start.py [PATH...]     napari with the plugin docked, or any other napari-skin command
    python3 start.py test          the linters and the tests; further words go to pytest

Packages go into .venv beside this file. On Debian and Ubuntu, missing system libraries are installed too.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
VENV = PROJECT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")

WINDOW_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libglib2.0-0 libglx-mesa0
    libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
    libgssapi-krb5-2 libxcb-shape0 libxcb-xfixes0 libxcb-xkb1 libxkbcommon-x11-0
"""
VIRTUAL_DISPLAY_PACKAGES = "xauth xvfb"


def run(*command: object, cwd: Path | None = None) -> None:
    status = subprocess.call([str(word) for word in command], cwd=cwd)
    if status:
        sys.exit(status)


def install_system_packages(names: str) -> None:
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return
    listing = "${db:Status-Status} ${Package} ${Provides}\n"
    lines = subprocess.check_output(["dpkg-query", "--show", "--showformat", listing], text=True).splitlines()
    present = {
        word for line in lines if line.startswith("installed") for word in line.replace(",", " ").split()
    }
    if missing := [name for name in names.split() if name not in present]:
        print(f"Installing system packages: {' '.join(missing)}", flush=True)
        as_root = ["sudo"] if os.geteuid() else []
        if as_root and not shutil.which("sudo"):
            sys.exit(f"As root, run: apt-get update && apt-get install {' '.join(missing)}")
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def install_python_packages(extras: str) -> None:
    wanted = hashlib.sha256((PROJECT / "pyproject.toml").read_bytes() + bytes(PROJECT)).hexdigest()
    stamp = VENV / f"installed-{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("pip", path=TOOLS):
        if not importlib.util.find_spec("ensurepip"):  # Debian ships it apart
            install_system_packages(f"python3.{sys.version_info.minor}-venv")
        print(f"Making a virtual environment in {VENV}", flush=True)
        run(sys.executable, "-m", "venv", VENV)
    print(
        f"Installing napari-skin[{extras}] and the packages that it needs. This takes a few minutes.",
        flush=True,
    )
    run(TOOLS / "python", "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]", cwd=PROJECT)
    stamp.write_text(wanted)


def test(words: list[str]) -> None:
    install_system_packages(WINDOW_PACKAGES + VIRTUAL_DISPLAY_PACKAGES)
    install_python_packages("pyqt6,test")
    for tool, *arguments in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
        run(TOOLS / tool, *arguments, cwd=PROJECT)
    display = []
    if shutil.which("xvfb-run"):
        display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24"]
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    run(
        *display,
        TOOLS / "python",
        "-m",
        "pytest",
        *(words or ["--numprocesses=2", "--dist=loadgroup"]),
        cwd=PROJECT,
    )


def main(words: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("napari-skin needs Python 3.11 or newer.")
    if words[:1] == ["test"]:
        test(words[1:])
        return
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        install_system_packages(WINDOW_PACKAGES)
    install_python_packages("pyqt6")
    run(TOOLS / "python", "-m", "napari_skin", *words)


if __name__ == "__main__":
    main(sys.argv[1:])
