"""Descriptors that run a pretrained neural network."""
