"""Experiments that return plain results."""
