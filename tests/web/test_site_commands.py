"""`arena token`, what stops `arena serve` from starting, and what stops the client."""

import hashlib
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from arena.cli.site import serve, token
from arena.errors import BadInput, CannotGoOn
from arena.results.ledger import open_ledger
from arena.tournament.schedule import setup_for
from arena.web.client import submit_to_site
from arena.web.tokens import holder_of, issue_tokens
from tests.support import arena, write
from tests.web.site_support import Contest


def test_tokens_are_printed_once_and_kept_as_hashes(tmp_path):
    contest = Contest(tmp_path)
    old, kept = contest.token("ann"), contest.token("cy")
    done = arena("token", contest.path, "ann", " bob b ")
    tokens = dict(line.split("\t") for line in done.stdout.splitlines())
    assert done.stderr == "The old token of ann no longer works.\n"
    assert [holder_of(contest.config, each).name for each in (*tokens.values(), kept)] == [
        "ann",
        "bob b",
        "cy",
    ]
    assert holder_of(contest.config, old) is None
    (file,) = contest.config.entries.iterdir()
    assert file.stat().st_mode & 0o077 == 0
    assert tokens["ann"].removeprefix("arena_") not in file.read_text()
    assert hashlib.sha256(tokens["ann"].encode()).hexdigest() in file.read_text()


@pytest.mark.parametrize(("name", "cause"), [("ann", "more than once"), ("random", "no entrant can have")])
def test_one_bad_name_and_no_token_is_made(tmp_path, name, cause):
    contest = Contest(tmp_path, ["builtin:random"])
    with pytest.raises(BadInput, match=cause):
        token(contest.path, ["ann", name])
    assert not contest.config.entries.exists()


def test_a_tokens_file_of_format_1_still_works(tmp_path):
    config = Contest(tmp_path).config
    config.entries.mkdir()
    shutil.copy(
        Path(__file__).with_name("fixtures") / "tokens-format-1.json", config.entries / ".tokens.json"
    )
    issue_tokens(config, ["bob"])
    assert [holder_of(config, "arena_" + letter * 40).name for letter in "ab"] == ["ann", "ቡና"]


@pytest.mark.parametrize(("content", "cause"), [('{"format": 2}', "newer arena"), ("{", "is damaged")])
def test_a_tokens_file_that_cannot_be_read_is_left_alone(tmp_path, content, cause):
    config = Contest(tmp_path).config
    file = write(config.entries / ".tokens.json", content)
    with pytest.raises(BadInput, match=cause):
        issue_tokens(config, ["ann"])
    assert file.read_text() == content


def test_it_refuses_a_seed(tmp_path):
    assert "sets seed" in arena("serve", Contest(tmp_path, seed=0).path, "--port", 0, status=2).stderr


def test_it_refuses_results_of_other_rules(tmp_path):
    config = Contest(tmp_path, seats=3).config
    with open_ledger(config.results, setup_for(config)):
        pass
    with pytest.raises(BadInput, match="seats was 3 and is now 2"):
        serve(Contest(tmp_path).path, port=0)


def test_it_refuses_a_listed_bot_that_does_not_start(tmp_path):
    write(tmp_path / "dud.py", "exit('no luck')")
    with pytest.raises(BadInput, match="no luck"):
        serve(Contest(tmp_path, ["dud.py"]).path, port=0)


def test_it_does_not_play_an_entrants_bot_without_the_sandbox(tmp_path):
    contest = Contest(tmp_path, sandbox="off")
    contest.token("ann")
    contest.enter("ann")
    with pytest.raises(CannotGoOn, match=r"\(ann\) outside a whole sandbox"):
        serve(contest.path, port=0)


def test_it_names_a_port_that_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CannotGoOn, match="already in use"):
        serve(Contest(tmp_path).path, port=taken.getsockname()[1])


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "starlette", None)
    with pytest.raises(CannotGoOn, match=r"pip install '\.\[web\]'"):
        serve(Contest(tmp_path).path, port=0)


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (302, BadInput, "redirects to"),
        (200, BadInput, "does not answer like"),
        (502, CannotGoOn, "answered 502"),
    ],
)
def test_the_client_explains_an_address_that_is_not_a_site(status, error, cause):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(error, match=cause):
            submit_to_site(f"http://127.0.0.1:{server.server_port}", "bot.py", b"", "token")
