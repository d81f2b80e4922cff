"""Fitting skin models to labelled photographs, and scoring them."""
