"""A tournament runner for card-playing bots. Bots import this package, so it stays empty."""
