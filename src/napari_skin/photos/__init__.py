"""Photograph files: finding them, reading them as upright sRGB, and writing pictures."""
