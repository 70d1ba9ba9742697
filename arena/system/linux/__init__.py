"""What only Linux has: the sandbox, the fair clock, and the figures in /proc."""
