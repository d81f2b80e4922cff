"""Marking skin in photographs: growing from a seed, and keeping the labels."""
