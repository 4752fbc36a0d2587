"""Descriptors of objects: their measurements, and their shapes."""
