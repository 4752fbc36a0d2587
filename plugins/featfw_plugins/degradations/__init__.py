"""Degradations, which damage test images. The first parameter of each is its level."""
