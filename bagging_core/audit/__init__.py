"""What can flatter a score: copies, groups, time, leakage, wild targets and shift."""
