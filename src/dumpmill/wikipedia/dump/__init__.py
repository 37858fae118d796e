"""Reading MediaWiki XML dumps into a page store."""
