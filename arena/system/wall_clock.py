"""What a move is charged where the system does not say how long a bot waited. Times are nanoseconds."""

from time import perf_counter_ns

_STOPPED = 1_000_000_000


class WallClock:
    name = "wall"

    def __init__(self) -> None:
        self.began = 0

    def excuse(self, duration: int) -> None:
        """Leaves out time for which the referee held the bot up."""
        self.began += duration

    def was_stopped(self, lateness: int) -> bool:
        """Tells whether the referee woke so late that it, or the machine, must have been suspended."""
        return lateness > _STOPPED

    def so_far(self, silent_until: int) -> int:
        """Returns the least that the move will be charged, given no answer at `silent_until`."""
        return silent_until - self.began

    def stop(self, answered_by: int) -> int:
        """Returns the move's charge, given that the answer came no later than `answered_by`."""
        return min(perf_counter_ns(), answered_by) - self.began
