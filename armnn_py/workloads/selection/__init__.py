"""Results whose sizes depend on the data: one layer counts, and those after it take the count as an open size."""
