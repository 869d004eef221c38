"""The model file. docs/saved-models.md describes its format."""
