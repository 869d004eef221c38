"""The two experiments of the page on which learners gain."""
