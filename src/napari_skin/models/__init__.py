"""Skin colour models: their shapes, the published ones, and the model file."""
