"""What to download for a wiki, and where its jobs then find it."""
