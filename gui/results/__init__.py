"""A Result on the screen: its finding, figures, tables and explorers."""
