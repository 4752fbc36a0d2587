"""Segmenters, which find the regions of a picture."""
