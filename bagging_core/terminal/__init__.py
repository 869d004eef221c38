"""The `analyze` command: its flags, its progress and what it prints."""
