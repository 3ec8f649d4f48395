"""The window. It edits a Study and shows Results; it computes no statistics."""
