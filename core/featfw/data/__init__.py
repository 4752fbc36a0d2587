"""From folders to lists of labelled files."""
