"""One small contest, played to its end: what its pages show to whom, and what it refuses."""

import io
import json
import os
import re
import socket
import sqlite3
import zipfile
from contextlib import ExitStack, closing
from html import unescape

import pytest

from arena.errors import BadInput, CannotGoOn
from arena.results.store import open_store
from arena.web.client import submit_to_site
from arena.web.site.uploads import MAX_UNFINISHED, MAX_UPLOAD_BYTES, UPLOADS_AN_HOUR
from tests.support import arena, entered, export, wait_for, write
from tests.web.site_support import GOOD_BOT, Contest, bearer

ANT = """
    from arena_bot import run

    def choose(request):  # secret-source
        request.note = "secret-note"
        if request.seat == 0:
            raise SystemExit("secret-stderr")
        return request.legal[0]

    run(choose)
"""
ALWAYS_CRASHES = """
    from arena_bot import run
    run(lambda request: exit("secret-hand"))
"""
UPLOAD = "/api/submissions?filename=bot.py"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """ant forfeits whenever it has the first seat. zed always does, and is set aside."""
    folder = tmp_path_factory.mktemp("site")
    contest = Contest(folder, ["builtin:greedy"], deals=6, limits={"max_faults": 3})
    contest.tokens = {name: contest.token(name) for name in ("ant", "bee", "zed")}
    for name, source in [("ant", ANT), ("bee", GOOD_BOT), ("zed", ALWAYS_CRASHES)]:
        contest.enter(name, source)
    with contest.serving():
        contest.wait_until_played()
        contest.games = export(contest.path)
        contest.cookies = {name: contest.sign_in(token) for name, token in contest.tokens.items()}
        yield contest
    assert "arena_" not in contest.log()


def listed_games(site, path):
    """Follows the pages to the end."""
    text = site.get(path).text
    numbers = [int(number) for number in re.findall(r'<th scope="row"><a href="/games/(\d+)', text)]
    more = re.search(r'class="more" href="([^"#]+)', text)
    return numbers + (listed_games(site, unescape(more[1])) if more else [])


def test_the_json_is_that_of_arena_results(site):
    printed = json.loads(arena("results", site.path, "--format", "json").stdout)
    assert site.get("/standings.json").json() == printed
    assert {row["bot"] for row in printed["standings"]} == {"ant", "bee", "greedy", "zed"}


def test_every_link_leads_somewhere_and_none_to_a_secret(site):
    with open_store(site.config.results) as store:
        secrets = [store.setup.seed, *(game.secret.hex() for game in store.games())]
    secrets += ["secret-", str(site.path.parent), *site.tokens.values()]
    seen, waiting = set(), {"/"}
    while waiting:
        seen.add(path := waiting.pop())
        answer = site.get(path)
        assert answer.status == 200, path
        assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
        assert not [secret for secret in secrets if secret.encode() in answer.body], path
        if answer.headers.get_content_type() == "text/html":
            links = map(unescape, re.findall(r'<a [^>]*?href="(?!https:)([^"#]+)', answer.text))
            waiting |= {link for link in links if "against=" not in link} - seen
    assert seen >= {"/rules", "/docs/protocol", "/examples/c.zip", "/submit", "/bot?name=zed"}
    assert any(path.startswith("/games/") for path in seen)


def test_the_rules_are_this_contests(site):
    text = site.get("/rules").text
    assert "<h1>Ethiopian Crazy</h1>" in text
    assert "<code>target = 0</code>" in text
    assert "3 faults in a row" in text


def test_a_bots_page_lists_its_games(site):
    def numbers(keep):
        games = [game for game in site.games if "ant" in game["bots"]]
        return [game["game"] for game in reversed(games) if keep(game, game["bots"].index("ant"))]

    def faulted(game, seat):
        return any(fault["seat"] == seat for fault in game["faults"])

    expected = {
        "": numbers(lambda game, seat: True),
        "&against=bee": numbers(lambda game, seat: "bee" in game["bots"]),
        "&show=faults": numbers(faulted),
        "&show=won": numbers(lambda game, seat: game["ranks"][seat] == 1 and not faulted(game, seat)),
        "&show=lost": numbers(lambda game, seat: game["ranks"][seat] > 1 or faulted(game, seat)),
    }
    assert len(expected[""]) > 24
    assert {query: listed_games(site, f"/bot?name=ant{query}") for query in expected} == expected


def test_a_game_is_hidden_until_its_deal_has_been_played_from_every_seat(site):
    # On some cards zed is never asked, and so does not crash.
    first = next(game["game"] for game in site.games if "secret-hand" in str(game["faults"]))
    second = first + 1 if first % 2 else first - 1
    assert "secret-hand" in site.get(f"/games/{first}", site.cookies["zed"]).text
    with closing(sqlite3.connect(site.config.results, isolation_level=None)) as db:
        row = db.execute("SELECT * FROM games WHERE game = ?", [second]).fetchone()
        db.execute("DELETE FROM games WHERE game = ?", [second])
        try:
            for headers in (None, site.cookies["zed"]):
                answer = site.get(f"/games/{first}", headers)
                assert (answer.status, "played from every seat" in answer.text) == (404, True)
                assert f'/games/{first}"' not in site.get("/bot?name=zed", headers).text
        finally:
            db.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?)", row)


def test_notes_stderr_and_source_are_for_their_entrant_alone(site):
    games = [game for game in site.games if set(game["bots"]) == {"ant", "bee"}]
    faulty, noted = (next(f"/games/{g['game']}" for g in games if g[key]) for key in ("faults", "notes"))
    for path, secret in [(faulty, "stderr"), ("/bot?name=ant", "stderr"), (noted, "note")]:
        assert f"secret-{secret}" in site.get(path, site.cookies["ant"]).text
        for headers in (None, site.cookies["bee"]):
            assert "secret-" not in site.get(path, headers).text
    for name in ("ant", "bee"):
        archive = site.get("/source?name=ant", site.cookies[name]).body
        assert (b"secret-source" in zipfile.ZipFile(io.BytesIO(archive)).read("bot.py")) == (name == "ant")
    assert site.get("/source?name=ant").status == 403


@pytest.mark.parametrize(
    "path",
    [
        "/nowhere",
        "/bot",
        "/bot?name=nobody",
        "/bot?name=ant&before=x",
        "/games/0",
        "/games/-1",
        "/games/999999",
        "/games/" + "9" * 5000,
        "/docs/..%2Fpyproject.toml",
        "/examples/..",
        "/cup.db",
    ],
    ids=lambda path: path[:30],
)
def test_what_is_not_there_is_a_page_that_says_so(site, path):
    answer = site.get(path)
    assert (answer.status, "<h1>Not Found</h1>" in answer.text) == (404, True)


def test_a_wrong_token_opens_nothing(site):
    wrong = site.tokens["ant"] + "0"
    with pytest.raises(BadInput, match="token is wrong"):
        site.submit(wrong)
    assert site.ask("POST", UPLOAD, b"x", bearer(wrong)).status == 401
    assert site.ask("POST", UPLOAD, b"x", site.cookies["ant"]).status == 401
    assert site.get(f"/api/allowance?token={site.tokens['ant']}").status == 401
    assert site.post_file(b"x", {}).status == 403
    answer = site.post_token(wrong)
    assert (answer.status, answer.headers["Set-Cookie"]) == (403, None)
    assert "token is wrong" in answer.text
    assert wrong not in answer.text


def test_a_replaced_token_stops_working_and_so_does_its_session(site):
    old = site.token("cy")
    cookie = site.sign_in(old)
    assert "Sign out" in site.get("/submit", cookie).text
    new = site.token("cy")
    assert site.get("/api/allowance", bearer(old)).status == 401
    assert site.get("/api/allowance", bearer(new)).json()["name"] == "cy"
    assert "Sign out" not in site.get("/submit", cookie).text
    assert site.post_file(b"x", cookie).status == 403


def test_an_upload_is_not_entered_if_its_token_is_replaced_meanwhile(site):
    token, source = site.token("dee"), GOOD_BOT.encode()
    with site.connection() as connection:
        connection.request("POST", UPLOAD, source[:-1], bearer(token) | {"Content-Length": str(len(source))})
        with site.connection() as second:
            second.request("POST", UPLOAD, b"", bearer(token) | {"Content-Length": "1"})
            wait_for(lambda: site.get("/api/allowance", bearer(token)).status == 429)  # both are let in
        token = site.token("dee")
        connection.send(source[-1:])
        path = f"/api/submissions?id={json.load(connection.getresponse())['id']}"
    assert "token was replaced" in wait_for(lambda: site.get(path, bearer(token)).json()["text"])
    assert "dee" not in entered(site.config)


def test_the_cookie_is_out_of_reach_and_ends_with_signing_out(site):
    token = site.token("eel")
    plain = site.post_token(token).headers["Set-Cookie"]
    assert ("HttpOnly" in plain, "SameSite=lax" in plain, "Secure" in plain) == (True, True, False)
    assert token not in plain
    proxied = site.post_token(token, {"Origin": "https://cup.example.org", "Host": "cup.example.org"})
    assert "Secure" in proxied.headers["Set-Cookie"]
    cookie = site.sign_in(token)
    site.ask("POST", "/sign-out", b"", cookie)
    assert "Sign out" not in site.get("/submit", cookie).text


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example.org"},
        {"Origin": "null"},
    ],
)
def test_a_form_from_another_site_is_ignored(site, headers):
    headers = headers | site.cookies["bee"]
    assert site.post_file(b"x", headers).status == 403
    assert site.post_token(site.tokens["ant"], headers).status == 403
    for path in ("/sign-out", "/go-back", "/organiser/sign-in", "/play", "/play/move", "/play/leave"):
        assert site.ask("POST", path, b"", headers).status == 403
    text = site.get("/submit", site.cookies["bee"]).text
    assert ("Sign out" in text, "Your uploads" in text) == (True, False)


def test_a_token_enters_no_other_name(site):
    before = entered(site.config)
    with pytest.raises(BadInput, match="is for the bot bee, and cannot enter one named ant"):
        site.submit(site.tokens["bee"], name="ant")
    assert site.ask("POST", f"{UPLOAD}&name=ant", b"x", bearer(site.tokens["bee"])).status == 403
    with pytest.raises(BadInput, match="belongs to a bot that the contest lists"):
        site.submit(site.token("greedy"))
    assert entered(site.config) == before


def test_a_bot_that_fails_gets_its_verdict_and_replaces_nothing(site, tmp_path):
    before, token = entered(site.config), site.tokens["zed"]
    bot = write(tmp_path / "bad.py", "exit('secret-words')")
    done = arena("submit", bot, "--to", site.url, status=1, env=os.environ | {"ARENA_TOKEN": token})
    assert "secret-words" in done.stdout
    assert "secret-words" in site.get("/submit", site.cookies["zed"]).text
    assert "secret-words" not in site.get("/submit", site.cookies["bee"]).text
    assert entered(site.config) == before


def test_a_verdict_is_not_given_to_another_entrant(site):
    token = site.token("fay")
    receipt = site.ask("POST", "/api/submissions?filename=a.zip", b"not a zip", bearer(token)).json()
    path = f"/api/submissions?id={receipt['id']}"
    assert "not a zip that can be read" in wait_for(lambda: site.get(path, bearer(token)).json()["text"])
    assert site.get(path, bearer(site.tokens["bee"])).status == 410


def test_an_oversized_upload_is_refused_before_it_is_sent(site):
    token = site.token("gus")
    announced = {"Content-Length": str(1 << 40)}
    for path, headers in [(UPLOAD, bearer(token)), ("/submit", site.sign_in(token)), ("/sign-in", {})]:
        assert site.ask("POST", path, b"", headers | announced).status == 413


def test_an_oversized_upload_is_told_why_however_it_comes(site):
    token, content = site.token("hal"), bytes(MAX_UPLOAD_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 32 MiB"):
        submit_to_site(site.url, "bot.py", content, token)
    for answer in (
        site.ask("POST", UPLOAD, content, bearer(token)),
        site.ask("POST", UPLOAD, iter([content]), bearer(token)),  # in chunks, with no length
        site.post_file(content, site.sign_in(token)),
    ):
        assert (answer.status, "limit of 32 MiB" in answer.text) == (413, True)


def test_the_rate_of_uploads_is_limited_for_each_entrant(site):
    token = site.token("ivy")
    for _ in range(UPLOADS_AN_HOUR):
        wait_for(
            lambda: site.ask("POST", "/api/submissions?filename=a.zip", b"", bearer(token)).status == 202
        )
    answer = wait_for(lambda: "an hour" in (got := site.ask("POST", UPLOAD, b"", bearer(token))).text and got)
    assert answer.status == 429
    assert 0 < int(answer.headers["Retry-After"]) <= 3600
    with pytest.raises(CannotGoOn, match="30 uploads an hour"):
        site.submit(token)
    assert site.get("/api/allowance", bearer(site.tokens["bee"])).status == 200


def test_uploads_that_are_broken_off_free_their_places(site):
    headers = bearer(site.token("jo"))
    with ExitStack() as uploads:
        for _ in range(MAX_UNFINISHED):
            connection = uploads.enter_context(site.connection())
            connection.request("POST", UPLOAD, b"x", headers | {"Content-Length": "2"})
        wait_for(lambda: "without a verdict" in site.get("/api/allowance", headers).text)
    wait_for(lambda: site.get("/api/allowance", headers).status == 200)


def test_malformed_requests_leave_the_site_up(site):
    cookie = site.sign_in(site.token("kit"))
    assert site.ask("POST", "/submit", b"x", cookie | {"Content-Type": "multipart/form-data"}).status == 400
    assert "Choose a file" in site.ask("POST", "/submit", b"", cookie).text
    assert site.get("/bot?name=ant&show=1;").status == 400
    with socket.create_connection(("127.0.0.1", site.port)) as raw:
        raw.sendall(b"GET / HTTP/1.1\r\nHost: x\r\nUpgrade: h2c\r\nHTTP2-Settings: A\r\n\r\n")
        wait_for(lambda: "web server starts again" in site.log())
    assert site.get("/").status == 200


def test_no_other_run_may_play_into_its_results(site):
    assert "already playing" in arena("tournament", site.path, status=1).stderr
