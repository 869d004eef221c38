"""The page "Bias and variance"."""
