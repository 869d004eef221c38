"""The page "Beyond labels"."""
