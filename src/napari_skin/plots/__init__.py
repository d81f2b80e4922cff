"""Figures from plain results. Nothing here imports Qt or pyplot."""
