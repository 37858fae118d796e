"""Datasets that need the whole wiki: queries find what each shard has to know, and the shards are then rewritten."""
