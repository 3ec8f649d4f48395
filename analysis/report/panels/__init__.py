"""One drawing function for each kind of panel: it fills a cell's width and returns its bottom."""
