"""Measurements of skin colour."""
