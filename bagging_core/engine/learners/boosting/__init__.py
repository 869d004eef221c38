"""Gradient-boosted trees, compiled: grown from histograms, and stored as a `Forest`."""
