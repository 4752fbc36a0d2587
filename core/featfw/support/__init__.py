"""Errors, threads, kernels and run-time settings that every stage uses."""
