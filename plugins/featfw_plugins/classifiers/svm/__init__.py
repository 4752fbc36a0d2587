"""The support vector machines, with their search and their solvers."""
