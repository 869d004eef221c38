"""From a file's bytes to cells, typed columns and a data set."""
