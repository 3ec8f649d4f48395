"""Formulas, fitted transforms, learners, the resampling engine and the signature file."""
