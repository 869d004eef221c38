"""The verdict on a user's table."""
