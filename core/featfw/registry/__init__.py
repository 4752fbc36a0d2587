"""How plugins and presets are offered, found and chosen by name."""
