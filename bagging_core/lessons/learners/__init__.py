"""The page "Which learners gain"."""
