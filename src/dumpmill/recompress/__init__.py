"""Any file to the single stream that `bzip2` would make of its content."""
