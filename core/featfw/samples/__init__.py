"""From folders and lists to a table of photos, and its splits and folds."""
