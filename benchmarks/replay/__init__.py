"""Projects measured runs to larger inputs and more cores."""
