"""The Analyse page: the list of steps, the catalogue, and each step's options and result."""
