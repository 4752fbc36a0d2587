"""From descriptor blocks to labels and probabilities, and the file that keeps a model."""
