"""Finding photos in folders, and the classes and parts that the folders stand for."""
