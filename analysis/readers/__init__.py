"""Files to tables: one shared table reader, and one module for each format."""
