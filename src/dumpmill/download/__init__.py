"""The one downloader: mirrors, checksums, resuming and streaming."""
