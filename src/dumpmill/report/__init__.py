"""The report of a run, and its comparison with an earlier one. Both read only statistics files."""
