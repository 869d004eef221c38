"""The page "Bags"."""
