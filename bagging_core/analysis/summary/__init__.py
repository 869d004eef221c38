"""The answer on one page: how well, what drives it, whom it concerns, and what if."""
