"""The values of a skin labelling."""

UNLABELLED = 0
"""Ignored by training and evaluation."""
SKIN = 1
NOT_SKIN = 2
