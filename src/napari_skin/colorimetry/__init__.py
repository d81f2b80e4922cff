"""sRGB arrays, and their coordinates in CIELAB, CAM02-UCS and YCrCb."""
