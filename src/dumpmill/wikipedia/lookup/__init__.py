"""Single pages of the page store: finding them by title, and what other pages mean for their triples."""
