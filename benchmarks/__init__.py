"""`make bench`. Each module here is a subject, whose `figures(bench)` yields a `Figure` for each of its goals."""
