"""Every way of misbehaving, in one gauntlet of real processes against a sound bot."""

from pathlib import Path

from tests.support import FIRST_MOVE_BOT, arena, export, standings, write, write_config

FAULTY = str(Path(__file__).with_name("faulty_bot.py"))

FAULTS = {
    "exit": ("crash", "exited with status 1"),
    "segfault": ("crash", "killed by signal 11"),
    "closed-stdout": ("crash", "closed its stdout"),
    "hang": ("timeout", "It was stuck at faulty_bot.py, line 25, until arena interrupted it"),
    "stubborn": ("timeout", "did not answer"),
    "half-then-silence": ("timeout", "only 5 bytes"),
    "half-then-exit": ("crash", "in the middle of its answer"),
    "drip": ("timeout", "bytes of its answer"),
    "text": ("protocol", "thinking..."),
    "flood": ("protocol", "64 KiB"),
    "gigabytes": ("protocol", "announces more than"),
    "nesting": ("protocol", "nested too deeply"),
    "bad-utf8": ("protocol", "not valid UTF-8"),
    "list": ("protocol", "not a msgpack map"),
    "number-move": ("protocol", "no move that is a string"),
    "true-id": ("protocol", "wrong id"),
    "stale": ("protocol", "already answered"),
    "doubled": ("protocol", "nobody had asked for"),
    "unasked": ("protocol", "nobody had asked for"),
    "illegal": ("illegal", "'play 1Z', but the legal moves were"),
    "deaf": ("timeout", "did not answer"),
}
HARMLESS = ["logger", "parent", "pieces", "extra-keys"]


def faulty(mode):
    return {"name": mode, "path": FAULTY, "args": [mode]}


def test_each_fault_is_named_and_costs_only_that_bot_that_game(tmp_path):
    write(tmp_path / "sound.py", FIRST_MOVE_BOT)
    bots = ["sound.py", *map(faulty, [*FAULTS, *HARMLESS])]
    limits = {"move_ms": 400, "bank_ms": 0}
    config = write_config(tmp_path, bots, schedule="gauntlet", deals=1, rules={"target": 60}, limits=limits)
    summary = arena("tournament", config, "--workers", 2).stderr

    games = export(config)
    assert len(games) == 2 * (len(FAULTS) + len(HARMLESS))
    for game in games:
        (mode,) = set(game["bots"]) - {"sound"}
        seat = game["bots"].index(mode)
        if mode in HARMLESS or (seat != 0 and mode != "deaf"):
            assert game["faults"] == [], mode
            continue
        (fault,) = game["faults"]
        kind, words = FAULTS[mode]
        assert (mode, fault["seat"], fault["kind"]) == (mode, seat, kind)
        assert words in fault["detail"], mode
        assert game["ranks"][seat] == 2 and game["ranks"][1 - seat] == 1
    assert "| my last words" in summary
    assert summary.count("To see it again: arena debug") == len(FAULTS)
    assert {len(note) for game in games for _, note in game["notes"]} == {200}
    arena("verify", config)


def test_passing_the_memory_cap_is_a_crash_and_a_new_process_plays_on(tmp_path):
    limits = {"memory_mb": 64, "move_ms": 60_000}
    config = write_config(tmp_path, ["builtin:random", faulty("hog")], deals=2, limits=limits)
    arena("tournament", config)
    faults = [game["faults"] for game in export(config) if game["bots"][0] == "hog"]
    assert [(fault["kind"], "64 MB" in fault["detail"]) for (fault,) in faults] == [("crash", True)] * 2


def test_a_bot_that_keeps_faulting_is_set_aside_until_it_is_retried_or_edited(tmp_path):
    bot = write(tmp_path / "broken.py", "from arena_bot import run\nrun(lambda request: 'nonsense')")
    bots = ["broken.py", "builtin:random", "builtin:greedy"]
    config = write_config(tmp_path, bots, deals=20, rules={"target": 30}, limits={"max_faults": 3})
    first = arena("tournament", config, "--workers", 2)
    assert "forfeited every game, set aside" in first.stdout
    assert "--retry broken" in first.stderr
    rows = standings(config)
    assert (rows["broken"]["games"], rows["broken"]["set_aside"], rows["broken"]["rank"]) == (4, True, 3)
    assert rows["greedy"]["games"] >= 40

    assert "no games left" in arena("tournament", config).stderr
    assert "did you mean broken" in arena("tournament", config, "--retry", "brokn", status=2).stderr
    arena("tournament", config, "--retry", "broken")
    assert standings(config)["broken"]["games"] == 8

    write(bot, FIRST_MOVE_BOT)
    arena("tournament", config)
    row = standings(config)["broken"]
    assert (row["games"], row["faults"], row["set_aside"]) == (80, 0, False)
