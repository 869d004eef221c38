"""The best model for a table: several kinds of learner, bagged, and weighted out of bag."""
