"""Workbooks. calamine reads the values of every format; a module for each finds what it omits."""
