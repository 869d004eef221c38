"""The page "Bagging and boosting"."""
