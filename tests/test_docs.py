"""The docs' examples and the example configs, run as a reader would."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from arena import new_game
from arena.web.site import manual
from benchmarks.messy_class import make_class
from tests.support import FIRST_MOVE_BOT, ROOT, arena, export, standings, write, write_config

PAGES = [ROOT / "README.md", ROOT / "protocol" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
READERS_SHELL = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def shell(script, folder):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=READERS_SHELL, input="q\n", capture_output=True, text=True
    )
    assert done.returncode == 0, script + done.stdout + done.stderr
    return done.stdout


def test_the_readmes_bot_gets_a_rank(tmp_path):
    write(tmp_path / "my_bot.py", blocks("README.md", "python")[0])
    write(tmp_path / "cup.toml", blocks("README.md", "toml")[0].replace("deals = 100", "deals = 5"))
    assert re.search(r"\d  my_bot +\d{4} ", shell(blocks("README.md", "sh")[1], tmp_path))


def test_the_readme_shows_what_the_demo_prints(tmp_path):
    demo = shutil.copy(ROOT / "tournaments" / "demo.toml", tmp_path)
    assert arena("tournament", demo).stdout == blocks("README.md", "text")[0]


@pytest.mark.parametrize(
    "names", ["crazy-eights", "ethiopian-crazy", "every-key", "race", "knockout", "anchors", "swiss final"]
)
@pytest.mark.slow
def test_an_example_config_plays(tmp_path, names):
    for folder in ("bots", "protocol"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for name in names.split():
        text = re.sub(r"(?m)^deals = \d+", "deals = 1", (ROOT / "tournaments" / f"{name}.toml").read_text())
        config = write(tmp_path / "tournaments" / f"{name}.toml", text)
        assert "left out" not in arena("tournament", config).stderr
        assert all(row["games"] and not row["faults"] for row in standings(config).values())


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    # A seed makes the verdicts the same every time.
    steps = [
        re.sub("(arena compare .*)", r"\1 --seed 1", block) for block in blocks("docs/tutorial.md", "sh")
    ]
    learn, start, first_try, second_try, enter, look_back = steps
    assert "Your move" in shell(learn.strip() + " --seed 1", tmp_path)
    assert "passed" in shell(start, tmp_path)
    assert "is stronger" not in shell(first_try, tmp_path)
    write(tmp_path / "my_bot.py", blocks("docs/tutorial.md", "python")[0])
    assert shell(second_try, tmp_path).count("my_bot is stronger than") == 2
    new_config, _, enter = enter.partition("\n")
    shell(new_config, tmp_path)
    write(tmp_path / "cup.toml", (tmp_path / "cup.toml").read_text().replace("deals = 100", "deals = 5"))
    assert "Entered my_bot" in shell(enter, tmp_path)
    assert "my_bot plays" in shell(look_back, tmp_path)


@pytest.mark.slow
def test_the_organisers_guide(tmp_path):
    for name, text in zip(["cup.toml", "final.toml"], blocks("docs/organising.md", "toml"), strict=True):
        write(tmp_path / name, re.sub(r"deals = \d+", "deals = 1", text).replace('"strict"', '"auto"'))
    handed_in = make_class(tmp_path / "site", "moodle", size=3)
    shutil.copy(handed_in.download, tmp_path / "download.zip")
    shutil.copy(handed_in.roster, tmp_path / "class.csv")
    output = shell("".join(blocks("docs/organising.md", "sh")), tmp_path)
    marks = list(csv.DictReader((tmp_path / "marks.csv").read_text().splitlines()))
    assert [(row["name"], float(row["Grade"]) >= 40) for row in marks] == [
        ("bot001", True),
        ("bot002", False),
        ("bot003", False),
    ]
    assert len(list((tmp_path / "pages").glob("*.html"))) == 3
    # Only students go on to the final.
    assert [line.split(",")[1] for line in output.splitlines()[-2:]] == ["bot", "bot001"]


@pytest.mark.slow
def test_the_guide_to_writing_a_game(tmp_path):
    page = "docs/writing-a-game.md"
    assert "4 seats" in shell(blocks(page, "sh")[0], tmp_path)
    write(tmp_path / "my_bot.py", FIRST_MOVE_BOT)
    config = write(tmp_path / "cup.toml", "deals = 1\n" + blocks(page, "toml")[0])
    arena("tournament", config)
    assert [(sum(game["scores"]), game["faults"]) for game in export(config)] == [(5, [])] * 3

    nim, house_rule = blocks(page, "python")
    arena("check", "--game", write(tmp_path / "nim.py", nim))
    game = new_game(write(tmp_path / "house.py", house_rule), seed=1)
    offers = []
    while game.legal:
        offers.append({move.startswith("play 8") for move in game.legal})
        game.apply(game.legal[0])
    assert {True} in offers and {True, False} not in offers
    write(tmp_path / "house.py", house_rule + '    name = "ethiopian-crazy"\n')
    config = write_config(tmp_path, ["builtin:greedy"], "house.toml", variant="house.py", rules={"target": 0})
    arena("tournament", config)
    assert [game["faults"] for game in export(config)] == [[]] * 4


def test_the_examples_of_the_python_api(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_config(tmp_path, ["builtin:random", "builtin:greedy"], deals=10)
    for example in blocks("docs/python-api.md", "python"):
        exec(example, {})
    assert capsys.readouterr().out.splitlines()[-2] == "greedy"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [
                    re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
                ], (page, anchor)
    assert all(f"]({page.relative_to(ROOT)})" in PAGES[0].read_text() for page in PAGES[1:])


def test_every_page_that_the_code_names_is_there():
    folders = ("arena", "benchmarks", "bots", "examples", "protocol", "tournaments")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    texts = [path.read_text() for path in files if path.suffix in (".py", ".js", ".html", ".toml")]
    named = {page for text in texts for page in re.findall(r"\bdocs/[\w-]+\.md", text)}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_pages_that_the_site_serves_have_no_picture():
    """The site has no route for one, and would show its Markdown."""
    assert [page for page in manual.PAGES.values() if "![" in (ROOT / page).read_text()] == []


def test_the_manual_lists_every_command():
    commands = re.findall(r"(?m)^ {4}([a-z]+)  ", arena("--help").stdout)
    assert sorted(commands) == sorted(
        set(re.findall(r"`arena ([a-z]+)", (ROOT / "docs/commands.md").read_text()))
    )
