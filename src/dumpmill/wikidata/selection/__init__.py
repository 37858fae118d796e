"""Which entities belong to a subset, and what is kept of them."""
