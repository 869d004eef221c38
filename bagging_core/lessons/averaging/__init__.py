"""The page "Why averaging works"."""
