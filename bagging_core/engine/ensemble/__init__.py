"""Voting, out-of-bag results and the two estimators."""
