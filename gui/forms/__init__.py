"""Forms that are built from a declaration of options, with pickers that fit the data."""
