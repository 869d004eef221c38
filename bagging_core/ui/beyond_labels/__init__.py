"""The two experiments of "Beyond labels"."""
