"""The `analyze` and `predict` commands: their flags, their progress and what they print."""
