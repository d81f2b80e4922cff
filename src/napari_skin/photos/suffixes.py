"""The file names that count as photographs."""

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".heic", ".heif", ".hif", ".avif"),
)


def is_photograph(name: object) -> bool:
    return str(name).lower().endswith(PHOTO_SUFFIXES)
