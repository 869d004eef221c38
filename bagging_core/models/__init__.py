"""Ensemble settings, and the models that they give on a data set."""
