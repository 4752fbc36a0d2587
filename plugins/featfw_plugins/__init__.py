"""featfw's built-in plugins. They use only the names that featfw offers to every package."""
