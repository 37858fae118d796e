"""Reading plain, gzip, bzip2 and 7z files in spans that workers decode independently, and writing gzip and bzip2."""
