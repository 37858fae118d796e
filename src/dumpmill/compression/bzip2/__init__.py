"""bzip2, block by block: read from any byte or from a pipe, and written as the single stream that `bzip2` writes."""
