"""Reading plain, gzip and bzip2 files in spans that workers decode independently."""
