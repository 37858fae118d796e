"""JSON text to columns, and columns to text, with no Python object for each value."""
