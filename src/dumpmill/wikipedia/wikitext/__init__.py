"""Scanners for wikitext. Each takes linear time, whatever is left unclosed."""
