"""The server's upkeep: start, limits, queue, and what each visitor holds."""
