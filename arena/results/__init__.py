"""The results file, the ratings and the standings."""
