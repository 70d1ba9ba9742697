"""Bot processes, their clock and sandbox; one game; a batch of games."""
