"""All code that depends on the operating system."""
