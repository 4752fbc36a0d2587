"""Descriptors that sum up many small patches against a codebook or mixture that they learn."""
