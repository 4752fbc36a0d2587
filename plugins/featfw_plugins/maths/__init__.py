"""Maths that several plugins share."""
