"""One module for each descriptor."""
