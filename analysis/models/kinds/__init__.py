"""One module for each kind of model that a signature can hold."""
