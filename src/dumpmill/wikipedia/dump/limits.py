"""What a page may hold. Each limit is far above real dumps, and bounds a page's cost in memory or in output."""

MAX_TEXT_BYTES = 20_000_000
"""Of the wikitext that is extracted from. MediaWiki saves no more than 2 MiB."""
MAX_TITLE_BYTES = 1000
"""Most triples of a page repeat it. MediaWiki allows 255 after the namespace."""
MAX_REVISION_BYTES = 100_000_000
"""Of the XML that is held at once: a revision, with the one that counts so far."""
MAX_TAGS = 1_000_000
"""In that XML. A revision has about 25."""
