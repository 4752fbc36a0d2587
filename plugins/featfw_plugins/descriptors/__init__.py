"""One folder for each family of descriptors, which also holds its helpers and base classes."""
