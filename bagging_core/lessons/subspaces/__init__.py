"""The page "Subspaces"."""
