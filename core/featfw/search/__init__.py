"""Finding photos that are like one another."""
