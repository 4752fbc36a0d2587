"""From photos to columns of values: through the cache, on threads, processes or a cluster."""
