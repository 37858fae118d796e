"""Generators of large inputs, one module per subject."""
