"""What a plugin is: the four kinds, their parameters, and the data that they are given."""
