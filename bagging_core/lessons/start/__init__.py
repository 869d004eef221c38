"""Start here: bagging in ten rows, one step at a time."""
