"""The data set that every page works on, and the built-in sources."""
