"""From a dump in any layout and compression to batches of entities."""
