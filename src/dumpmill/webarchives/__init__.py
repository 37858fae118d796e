"""Web archives to the MIME type of every record, and their distribution."""
