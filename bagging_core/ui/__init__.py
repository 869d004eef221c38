"""Shared controls, state and caching."""
