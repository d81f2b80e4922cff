"""The values of a skin labelling."""

UNLABELLED = 0
"""Ignored by training and evaluation."""
SKIN = 1
NOT_SKIN = 2

CLASS_NAMES = {SKIN: "skin", NOT_SKIN: "not skin"}
CLASS_COLOURS = {SKIN: (255, 105, 180), NOT_SKIN: (0, 150, 160)}
"""Skin is pink, as in Zeng and Luo."""
