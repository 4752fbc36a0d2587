"""The cache: one store, the keys that guard its entries, and the signatures of unchanged files."""
