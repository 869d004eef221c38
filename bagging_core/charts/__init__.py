"""The palette and the shared drawing kit."""
