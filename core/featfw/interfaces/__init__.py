"""What a plugin is: its kinds, their parameters, and the data that they are given."""
