"""From results and features to tables, files and reports."""
