"""The cells of new rows, read so that each means what it would in the first file."""
