"""What `multi-omic` and `compare-layers` are made of."""
