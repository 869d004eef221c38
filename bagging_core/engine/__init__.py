"""Bags, learners and ensembles on plain arrays, and the means to run and compile them."""
