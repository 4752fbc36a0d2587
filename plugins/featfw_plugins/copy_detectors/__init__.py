"""The ways to find copies of a photo, which `--copies` chooses among."""
