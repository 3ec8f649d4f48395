"""Censored times: curves, tests, Cox models, cut-points and accuracy."""
