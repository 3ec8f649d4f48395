"""One module for each kind of fitted transform."""
