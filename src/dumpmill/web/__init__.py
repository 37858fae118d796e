"""The one HTTP client, beneath both `storage` and `download`."""
