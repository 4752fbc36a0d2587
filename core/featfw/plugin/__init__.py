"""What a plugin is, and how one is found and chosen."""
