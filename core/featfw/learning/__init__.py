"""From samples and their features to a model, and the file that keeps it."""
