"""Folds, losses, intervals, and cross-validation of any fitter."""
