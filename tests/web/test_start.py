"""The site as a newcomer meets it, with a game of the organiser's own: the start page, and practice."""

import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from dataclasses import replace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from arena.classroom.handout import handout, public_config
from arena.config import load_config
from arena.shipped import ROOT, STARTERS, house_bots
from arena.web.site import manual
from arena.web.site.pages import _file_or_zip
from arena.web.site.wheel import build_wheel, wheel_name
from tests.support import write, write_config
from tests.web.browsers import assert_accessible
from tests.web.own_games import DESCRIBED, MOTTO
from tests.web.practice_support import Visitor
from tests.web.site_support import Contest


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    write(folder / "games" / "secret bids.py", DESCRIBED)
    with Contest(folder, variant="games/secret bids.py", grading={"mistake": 1}).serving() as contest:
        yield contest


def names_in(wheel):
    return set(zipfile.ZipFile(io.BytesIO(wheel)).namelist())


@pytest.mark.slow
def test_the_pages_steps_lead_to_an_accepted_entry(site, tmp_path):
    assert 'href="/start"' in site.get("/").text
    blocks = re.findall(r"<pre[^>]*>(.*?)</pre>", site.get("/start").text, re.DOTALL)
    install, _, fetch, _, submit, _ = (html.unescape(re.sub("<.*?>", "", block)) for block in blocks)
    # The page's own pip would fetch the libraries, so they are borrowed. Bots may not follow links out.
    venv.create(tmp_path / ".venv", symlinks=True)
    (packages,) = tmp_path.glob(".venv/lib/*/site-packages")
    url = re.search(r"@ (http\S+)'", install)[1]
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", tmp_path / ".venv/bin/python", "install"]
    subprocess.run([*pip, "-q", "--no-deps", "--no-index", "--no-compile", "--no-cache-dir", url], check=True)
    write(packages / "borrowed.pth", sysconfig.get_path("purelib"))
    script = f". .venv/bin/activate\n{fetch}\n{submit}"
    environment = os.environ | {"ARENA_TOKEN": site.token("student01")}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert "Entered student01" in done.stdout, done.stdout + done.stderr
    assert re.search(r"times are the server's: there it used (under )?\d+% of its clock", done.stdout)
    assert load_config(tmp_path / "contest.toml").terms == site.config.terms

    # A site that runs on that wheel hands out the same one.
    write(packages / "arena" / "_shipped" / "bots" / "solution_bot.py", "")
    again = "import sys, arena.web.site.wheel as w; sys.stdout.buffer.write(w.build_wheel()); sys.exit(w)"
    done = subprocess.run([tmp_path / ".venv/bin/python", "-c", again], cwd=tmp_path, capture_output=True)
    assert str(packages).encode() in done.stderr
    assert done.stdout == site.get(f"/start/{wheel_name()}").body


def test_the_wheel_has_every_file_of_arena():
    names = names_in(build_wheel())
    for folder in (ROOT / "arena", ROOT / "protocol" / "arena_bot"):
        files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        assert {path.relative_to(folder.parent).as_posix() for path in files} <= names
    starters = ROOT / "protocol" / "starters"
    found = {path for path in starters.rglob("*.*") if "__pycache__" not in path.parts}
    assert found == {starters / name for name in STARTERS}
    assert set(house_bots().values()) == set(ROOT.glob("bots/*.py"))


def test_the_wheel_has_nothing_else_of_a_clone(tmp_path, monkeypatch):
    clean = names_in(build_wheel())
    for folder in ("arena", "bots", "docs", "protocol"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for stray in (
        "tokens.txt",
        "docs/answers.md",
        "protocol/starters/solution.py",
        "arena/cup.db",
        "arena/.env",
        "arena/my_game.py",
        "arena/api (copy).py",
        "arena/handed_in/student01.py",
        "arena/web/static/._site.js",
        "arena/web/templates/base.html~",
    ):
        write(tmp_path / stray, "secret")
    monkeypatch.setattr("arena.web.site.wheel.PACKAGE", tmp_path / "arena")
    monkeypatch.setattr("arena.web.site.wheel.ROOT", tmp_path)
    monkeypatch.setattr("arena.shipped.ROOT", tmp_path)
    write(tmp_path / "bots" / "solution_bot.py", "secret")
    assert names_in(build_wheel(private=[tmp_path / "arena" / "my_game.py"])) == clean


def test_the_examples_have_nothing_else_of_a_clone(tmp_path, monkeypatch):
    starters = shutil.copytree(ROOT / "protocol/starters", tmp_path / "protocol/starters")
    write(starters / "solution.py", "secret")
    write(starters / "rust" / "solution.rs", "secret")
    monkeypatch.setattr(manual, "ROOT", tmp_path)
    examples = manual.examples.__wrapped__()
    assert "starter.py" in examples and "solution.py" not in examples
    assert names_in(_file_or_zip(examples["rust.zip"])) == {"bot.rs", "bot.toml", "wire.rs"}
    assert names_in(_file_or_zip(examples["cpp.zip"])) == {"bot.cpp", "bot.toml", "wire.c", "wire.h"}


def test_the_config_has_the_terms_and_nothing_secret(tmp_path):
    path = write_config(
        tmp_path,
        ["secret/solution.py"],
        name='The "cup" \\ ኢትዮጵያ 🂡',
        variant="crazy-eights",
        seats=5,
        seed=987654321,
        python="secret/bin/python",
        results="secret.db",
        entries="secret.entries",
        closes="2099-01-01T00:00:00Z",
        extensions={"secret": "2099-02-01T00:00:00Z"},
        grading={"exclude": ["secret"]},
        rules={"jokers": True, "match": "rank-or-suit"},
        limits={"move_ms": 7},
    )
    path.write_text(f"# a secret remark\n{path.read_text()}")
    config = load_config(path)
    text = public_config(config)
    assert tomllib.loads(text).keys() == {"name", "variant", "seats", "deals", "bots", "rules", "limits"}
    assert "secret" not in text and "987654321" not in text
    copy = load_config(write(tmp_path / "student" / "contest.toml", text))
    assert (copy.name, copy.terms) == (config.name, config.terms)


def test_the_site_serves_the_handout_even_if_the_rubric_has_a_mistake(site):
    files = handout(replace(site.config, grading={}))
    assert {name: site.get(f"/start/{quote(name)}").body for name in files} == files
    with zipfile.ZipFile(io.BytesIO(site.get("/start/handout.zip").body)) as packed:
        assert {name: packed.read(name) for name in packed.namelist()} == files


def test_only_the_offered_files_are_served(site):
    for name in ("cup.toml", "cup.db", "..%2Fcup.toml", "games%2Fsecret%20bids.py"):
        assert site.get(f"/start/{name}").status == 404


def test_practice_hides_what_the_games_piles_hide_and_counts_for_nothing(site):
    visitor = Visitor(site, "random")
    page = visitor.page
    visitor.move(0)
    sent = page + json.dumps(visitor.received)
    assert "dragon0" in sent and "crown" in sent and not re.search("dragon1|unicorn|griffin", sent)
    assert visitor.scene["frames"][-1]["table"]["cards3"] == ["??"]  # the bot's bid
    assert visitor.scene["ranks"][0] == 1 and "human" not in site.standings()


def test_a_game_of_ones_own_is_played_by_its_list_of_moves(site, page):
    page.goto(f"{site.url}/start")
    assert_accessible(page)
    page.get_by_role("link", name="Play a game in the browser").click()
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.locator("#practice-felt")).to_contain_text(MOTTO)
    page.locator('.tappable[data-card="<b>"]').click()
    expect(page.locator("#practice-prompt")).to_contain_text("that is not a legal move")
    page.locator('[data-move="399"]').click()
    expect(page.locator("#practice-prompt")).to_contain_text("Game over")
    expect(page.locator("#practice-now")).to_contain_text("human bids 399")
