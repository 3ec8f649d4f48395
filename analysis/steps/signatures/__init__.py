"""The parts of building and validating a signature."""
