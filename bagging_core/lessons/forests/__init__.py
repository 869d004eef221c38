"""The page "Random forests"."""
