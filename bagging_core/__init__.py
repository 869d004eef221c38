"""Bagging Lab: fast bootstrap aggregating, and the studies behind its dashboard."""

import lazy_loader

# The names in __init__.pyi load on first use, so that the command starts without NumPy or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
