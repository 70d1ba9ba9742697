"""The fair clock, with real bots on a machine that the test itself crowds."""

import pytest

from arena.system.linux.meter import FAIR_CLOCK
from benchmarks.crowd import crowd, timed
from tests.support import arena, export, standings, write, write_config

# With a draw always allowed, nearly every turn is a decision.
SHORT_GAMES = {"target": 0, "max_turns": 12, "draw": "any-time"}

pytestmark = pytest.mark.skipif(not FAIR_CLOCK, reason="this system charges wall time")


@pytest.mark.slow
def test_on_a_crowded_machine_half_the_time_is_safe_and_triple_is_not(tmp_path):
    bots = [timed("burn", 30), timed("sleep", 30), timed("burn", 180), timed("sleep", 180)]
    limits = {"move_ms": 60, "bank_ms": 0}
    config = write_config(tmp_path, bots, seats=4, deals=1, rules=SHORT_GAMES, limits=limits)
    with crowd():
        arena("tournament", config, "--workers", 2)
    games = export(config)
    assert len(games) == 4
    faults = []
    for game in games:
        asked = {name for name, ms in zip(game["bots"], game["time_ms"], strict=True) if ms}
        late = {game["bots"][fault["seat"]] for fault in game["faults"] if fault["kind"] == "timeout"}
        assert late == asked & {"burn-180", "sleep-180"} and len(late) == len(game["faults"])
        faults += late
    assert len(faults) >= 6


def test_threads_children_and_thinking_in_anothers_turn_gain_nothing(tmp_path):
    # The patient bot leaves the ponderer all the time that it needs.
    bots = [timed("sleep", 90), timed("threads", 160), timed("child", 160), timed("ponder", 160)]
    limits = {"move_ms": 130, "bank_ms": 0}
    config = write_config(tmp_path, bots, seats=4, deals=1, rules=SHORT_GAMES, limits=limits)
    arena("tournament", config, "--no-pin")
    faults = {name: row["faults"] for name, row in standings(config).items()}
    assert [faults[name] for name in ("threads-160", "child-160", "ponder-160")] == [4, 4, 4]


def test_an_overrun_comes_out_of_the_bank_which_is_refilled_for_each_game(tmp_path):
    write(
        tmp_path / "slow_start.py",
        """
        import time
        from arena_bot import run

        def choose(request):
            request.note = request.time_ms
            end = time.process_time() + (0 if request.state else 0.3)
            request.state["has thought"] = True
            while time.process_time() < end:
                pass
            return request.legal[0]

        run(choose)
        """,
    )
    limits = {"move_ms": 100, "bank_ms": 5000}
    config = write_config(tmp_path, ["slow_start.py", "builtin:random"], rules=SHORT_GAMES, limits=limits)
    arena("tournament", config)
    for game in export(config):
        first, second, *_ = (int(note) for _, note in game["notes"])
        assert first == 5100 and second <= 4900
    assert "same answers" in arena("debug", config, 1).stdout
