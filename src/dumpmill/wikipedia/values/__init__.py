"""Parsers for the values that editors write, shared by every extractor."""
