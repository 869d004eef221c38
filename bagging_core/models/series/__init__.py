"""Smoothers that follow each series' level, trend and seasons."""
