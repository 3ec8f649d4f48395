"""One module for each way of learning a signature. Each has `Settings` and `learn`."""
