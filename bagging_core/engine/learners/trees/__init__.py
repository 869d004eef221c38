"""Exact CART, compiled, for many bags at once.

Each feature is ranked once for the whole ensemble, and a bag is a list of rows with their draw
counts. `search.py` then takes the cheapest way to each node's best split.
"""
