"""Numerics: arrays in, small frozen dataclasses out."""
