"""Turn the big public dumps into data people can use."""

__version__ = "0.1.0"
