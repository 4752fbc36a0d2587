"""Descriptors of texture. The covariance family also uses their Gabor filters and LBP codes."""
