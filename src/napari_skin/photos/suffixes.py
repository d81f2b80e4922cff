"""The file names that count as photographs and as clips."""

from collections.abc import Iterable

RAW_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2", ".rwl"),
    *(".pef", ".srw", ".3fr", ".fff", ".iiq", ".mos", ".mrw", ".erf", ".kdc", ".dcr"),
)
PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".avif", ".jxl", *RAW_SUFFIXES),
)
_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
CLIP_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".3gp", ".mxf"),
)


def is_clip(name: object) -> bool:
    return str(name).lower().endswith(CLIP_SUFFIXES)


def is_photograph(name: object) -> bool:
    return str(name).lower().endswith(PHOTO_SUFFIXES)


def is_raw(name: object) -> bool:
    return str(name).lower().endswith(RAW_SUFFIXES)


def twins(names: Iterable[str]) -> dict[str, str]:
    """Each raw file that repeats another of these files, with that other: the camera's JPEG, if there is one."""
    by_stem: dict[str, list[str]] = {}
    for name in names:
        if name.lower().endswith(RAW_SUFFIXES + _CAMERA_SUFFIXES):
            by_stem.setdefault(name.rpartition(".")[0].lower(), []).append(name)
    groups = (sorted(group, key=lambda name: (is_raw(name), name)) for group in by_stem.values() if group[1:])
    return {name: first for first, *others in groups for name in others if is_raw(name)}
