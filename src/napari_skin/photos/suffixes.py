"""The file names that count as photographs and as clips."""

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".avif"),
)
CLIP_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".3gp", ".mxf"),
)


def is_clip(name: object) -> bool:
    return str(name).lower().endswith(CLIP_SUFFIXES)


def is_photograph(name: object) -> bool:
    return str(name).lower().endswith(PHOTO_SUFFIXES)
