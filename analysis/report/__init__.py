"""Results as figures, tables, workbooks, PDF and Word."""
