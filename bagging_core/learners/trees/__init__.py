"""Exact CART, compiled, for many bags at once."""
