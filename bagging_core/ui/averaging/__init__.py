"""The three experiments of "Why averaging works"."""
