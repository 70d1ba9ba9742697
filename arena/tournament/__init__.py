"""The config, the field of bots, the schedule and the run."""
