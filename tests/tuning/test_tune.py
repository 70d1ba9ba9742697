import json
import os
import re
import shlex
import shutil
import signal
from decimal import Decimal

import msgspec
import pytest

from arena.errors import BadInput
from arena.tuning.params import parse_params, parse_start
from arena.tuning.search import Search, SearchSetup
from tests.support import ROOT, arena, wait_for, write, write_config

# With a --skill over 0.6 it sheds a card whenever it can, and otherwise it plays at random.
BOT = """
    import sys
    from arena_bot import run
    skill = float(dict(zip(sys.argv[1::2], sys.argv[2::2])).get("--skill", 0))
    run(lambda request: request.legal[0] if skill > 0.6 else request.rng.choice(request.legal))
"""
QUICK = ["--deals", 2, "--seed", 1, "--workers", 1]


@pytest.fixture
def tune(tmp_path):
    config = write_config(tmp_path, [], limits={"max_faults": 2, "move_ms": 60_000})
    return ["tune", write(tmp_path / "bot.py", BOT), "--config", config, *QUICK]


@pytest.mark.slow
def test_killed_and_run_again_it_finds_the_better_setting_and_keeps_its_generations(
    tune, tmp_path, background
):
    state = tmp_path / "search.json"
    command = [*tune, "--param", "skill=0:1", "--state", state, "--generations", 2, "--format", "json"]
    killed = background(*command)
    wait_for(state.exists)
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    (first,) = json.loads(state.read_text())["generations"]
    done = arena(*command)
    result = json.loads(done.stdout)
    assert result["verdict"] == "stronger" and result["settings"]["skill"] > 0.6
    assert "Generation 1" not in done.stderr
    assert json.loads(state.read_text())["generations"][0] == first

    error = arena(*tune, "--param", "skill=0:2", "--state", state, status=2).stderr
    assert "--param changed since" in error and "--fresh" in error


@pytest.mark.slow
def test_it_says_when_the_settings_do_nothing(tune, tmp_path):
    flags = ["--param", "unread=1:9:1", "--generations", 1, "--deals", 1, "--state", tmp_path / "s.json"]
    done = arena(*tune, *flags)
    assert "Does the bot read these settings?" in done.stderr
    assert "Nothing was gained" in done.stdout


@pytest.mark.slow
def test_a_bot_is_built_once_and_each_generations_forfeit_can_be_run_again(tmp_path):
    crashing = BOT.replace("request.legal[0] if", "1 / 0 if")
    builds, bot = tmp_path / "builds", write(tmp_path / "bot" / "main.py", crashing).parent
    write(bot / "bot.toml", f"build = {json.dumps(['sh', '-c', f'echo built >> {builds}'])}")
    config = write_config(tmp_path, [], sandbox="off", limits={"move_ms": 60_000})
    flags = ["--config", config, "--param", "skill=0:1", "--generations", 2, "--state", tmp_path / "s.json"]
    done = arena("tune", bot, *flags, *QUICK, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert builds.read_text() == "built\n"
    commands = [shlex.split(words) for words in re.findall("arena (debug .*)", done.stderr)]
    assert len(commands) == 2
    assert all("ZeroDivisionError" in arena(*words, status=1).stderr for words in commands)


def test_a_bot_that_refuses_a_setting_is_quoted(tmp_path):
    flags = ["--param", "wlid=0:1", "--state", tmp_path / "s.json", "--variant", "ethiopian-crazy"]
    error = arena("tune", "builtin:counter", *flags, *QUICK, status=2).stderr
    assert "--wlid is not a weight" in error and "--wild" in error
    assert not (tmp_path / "s.json").exists()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("depth=1:3:1", ["1", "2", "3"]),
        ("--x = -10 : 10", ["-10", "0", "10"]),
        ("tiny=-2e-7:0", ["-0.0000002", "-0.0000001", "0"]),
        ("big=0:1000:500", ["0", "500", "1000"]),
    ],
)
def test_values_are_written_as_any_parser_of_arguments_takes_them(text, values):
    (param,) = parse_params([text])
    assert [param.value_at(share) for share in (0, 0.5, 1)] == values
    assert [param.value_at(param.share_at(value)) for value in values] == values


@pytest.mark.parametrize(
    ("params", "start", "cause"),
    [
        (["x=1"], [], "NAME=LOW:HIGH"),
        (["x=0,5:1"], [], "NAME=LOW:HIGH"),
        (["x=nan:inf"], [], "NAME=LOW:HIGH"),
        (["x=2:1"], [], "less than"),
        (["x=0:1:0"], [], "STEP"),
        (["x=0:1", "x=0:2"], [], "twice"),
        (["wild=0:1"], ["wlid=1"], "wild"),
    ],
)
def test_a_mistake_in_the_settings_is_named(params, start, cause):
    with pytest.raises(BadInput, match=cause):
        parse_start(start, parse_params(params))


def test_a_search_of_format_1_goes_on(tmp_path):
    state = shutil.copy(ROOT / "tests" / "frozen" / "tune-1" / "bot.tune.json", tmp_path / "bot.tune.json")
    problem = msgspec.convert(json.loads(state.read_text())["problem"], SearchSetup)
    search = Search(state, problem, None)
    assert search.done == 2 and Decimal(search.best()["skill"]) > 0.6
    points = search.ask()
    search.add(points, [point[0] for point in points])
    assert Search(state, problem, None).best() == search.best()
