"""Copies, groups and time: what a split must respect."""
