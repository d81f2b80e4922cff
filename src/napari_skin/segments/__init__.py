"""RSST and M-RSST segmentation, and what is measured of each segment."""
