"""The tables of `run` and `status`. They come from the statistics that a run left, never from the datasets."""
