"""Descriptors made from the mean and covariance of values that are measured at every pixel."""
