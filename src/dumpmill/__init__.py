"""Turn the big public dumps into data people can use."""
