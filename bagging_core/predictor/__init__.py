"""All that predicts new rows, without the training table."""
