"""One module for each analysis: its `Options`, `run` and `ANALYSIS`."""
