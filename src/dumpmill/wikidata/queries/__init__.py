"""SQL files that run over the tables."""
