"""What Windows does in its own way: job objects, pipes, locks and the names of programs."""
