"""From the bytes of ARC, WARC and WACZ files to the payloads of their records."""
