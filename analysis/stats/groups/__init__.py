"""Comparing groups: tests of genes, tables and gene sets, and ROC curves."""
