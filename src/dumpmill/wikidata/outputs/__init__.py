"""What a scan writes for the whole dump and for each subset."""
