"""Contests that are won on points: the examples with real bots, and the formats with made-up games."""

import json
import random
import re
import shutil
import sqlite3
from contextlib import closing
from statistics import fmean

import pytest

from arena.config import load_config, make_config
from arena.errors import BadInput, GameFailed
from arena.referee.data import Fault, Record
from arena.referee.match import ranks_of
from arena.results.head_to_head import HeadToHead
from arena.results.standings import compute_standings
from arena.results.store import open_store
from arena.results.versions import VersionRatings
from arena.rubric import read_rubric
from arena.web.summary import summarise
from tests.support import ROOT, arena, export, standings, write, write_config
from tests.tournament import simulated

KUHN = {"variant": "kuhn_poker.py", "deals": 1000}
POKER_BOTS = ["bots/maniac.py", "bots/nash.py"]
GAME = """
    import arena

    class Points(arena.Game):
        rank_by = "score"
        highest_wins = {highest_wins}
        teams = {teams}
        fewest_seats = default_seats = {seats}

        def apply(self, move): ...
        def view(self, seat): ...
"""


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(
        ROOT / "tournaments/games", tmp_path / "games", ignore=shutil.ignore_patterns("*.db*")
    )


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Plays a made-up game. `merit` gives each seat's merit, or None for a forfeit that would have won."""

    def play(names, merit, highest_wins=True, teams=(), **keys):
        def made_up(bots, fixture):
            seated = [bots[bot].name for bot in fixture.lineup]
            rng = random.Random(fixture.secret + bytes([fixture.rotation]))
            merits = merit(seated, rng)
            faults = [Fault(seat, "crash", 0, "", "") for seat, each in enumerate(merits) if each is None]
            scores = [(100 if each is None else each) * (1 if highest_wins else -1) for each in merits]
            ranks, zeros = ranks_of(scores, highest_wins, [each.seat for each in faults]), [0] * len(seated)
            return Record(fixture.game, fixture.lineup, ranks, scores, b"", zeros, zeros, [], [], faults)

        write(
            tmp_path / "points.py",
            GAME.format(highest_wins=highest_wins, teams=teams, seats=4 if teams else 2),
        )
        monkeypatch.setattr(simulated, "made_up", made_up)
        simulated.run(tmp_path, names, simulated.Workers(2, random.Random(0)), variant="points.py", **keys)
        with open_store(tmp_path / "cup.db") as store:
            return compute_standings(store)

    return play


def rare_big_wins(seated, rng):
    """The later name in the alphabet wins most games, and loses points."""
    lead = 10 + rng.random() if rng.random() < 0.3 else -1
    return [lead, -lead] if seated[0] < seated[1] else [-lead, lead]


def order(result):
    return "".join(row.bot for row in result.rows)


@pytest.mark.slow
def test_nash_is_ranked_above_maniac_and_the_config_can_overrule_that(examples):
    config = write_config(examples, POKER_BOTS, **KUHN, rank_by="place")
    by_place = arena("tournament", config).stdout
    assert "maniac leads nash" in by_place and "really ahead" not in by_place
    assert "maniac finishes ahead more often, but nash scores better" in by_place
    rubric = {"beat": [{"bot": "maniac", "score": 0.02, "points": 10}], "rank": [{"top": 1, "points": 5}]}
    write_config(examples, POKER_BOTS, **KUHN, grading=rubric)
    assert not json.loads(arena("grade", config, "--format", "json").stdout)[0]["final"]
    by_score = arena("tournament", config)
    assert "no games left" in by_score.stderr and "nash is really ahead of maniac" in by_score.stdout
    nash = standings(config)["nash"]
    chips = fmean(game["scores"][game["bots"].index("nash")] for game in export(config))
    assert nash["score"] == pytest.approx(chips) and nash["score_low"] < 1 / 9 < nash["score_high"]
    (pair,) = json.loads(arena("results", config, "--head-to-head", "--format", "json").stdout)
    assert (pair["bot"], pair["score"], pair["opponent_score"]) == ("nash", nash["score"], -nash["score"])
    assert pair["score_low"] == pytest.approx(nash["score_low"], abs=0.001)
    (mark,) = json.loads(arena("grade", config, "--format", "json").stdout)
    assert (mark["name"], mark["mark"], mark["final"]) == ("nash", 15, True)
    arena("report", config, "--output", examples / "report.html")
    page = (examples / "report.html").read_text()
    assert re.search(rf'class="elo">\s*<b>{chips:.3f}</b>', page) and ">Elo<" not in page
    arena("feedback", config, "--output", examples / "pages")
    assert f"<td><b>{chips:.3f}</b></td>" in next((examples / "pages").rglob("nash*.html")).read_text()


@pytest.mark.slow
def test_the_first_player_loses_an_eighteenth_of_a_chip_between_nash_strategies(examples):
    bots = ["bots/nash.py", {"name": "twin", "path": "bots/nash.py"}]
    config = write_config(examples, bots, **KUHN | {"deals": 15_000})
    assert "really ahead" not in arena("tournament", config).stdout
    with open_store(examples / "cup.db") as store:
        first = fmean(game.record.scores[0] for game in store.games())
    assert first == pytest.approx(-1 / 18, abs=0.025)


def test_always_defect_scores_less_than_tit_for_tat_however_often_the_games_repeat(examples):
    config = examples / "dilemma.toml"
    arena("tournament", config)
    rows = standings(config)
    assert [*rows][-1] == "always-defect" and rows["always-defect"]["wins"] == rows["always-defect"]["games"]
    assert rows["tit-for-tat"]["score"] == pytest.approx((60 + 60 + 19) / 3)
    assert rows["always-defect"]["score"] == pytest.approx((24 + 24 + 28) / 3)
    assert rows["tit-for-tat"]["score_low"] is None


@pytest.mark.slow
def test_compare_and_an_autograder_go_by_score(examples):
    rubric = {"beat": [{"bot": "maniac", "score": [-0.5, -0.1], "points": 10}]}
    config = write_config(examples, POKER_BOTS, **KUHN | {"deals": 200}, grading=rubric)
    maniac, nash = (examples / each for each in POKER_BOTS)
    done = arena("compare", nash, maniac, "--config", config, "--seed", 1, "--format", "json")
    result = json.loads(done.stdout)
    assert result["verdict"] == "stronger" and 0 < result["low"] < result["lead"] < result["high"]
    marked = arena("grade", config, "--bot", nash, "--workers", 1).stdout
    assert "Mark: 10 of 10" in marked and "points a game" in marked


@pytest.mark.slow
def test_tune_goes_by_score(examples):
    """Against nash, to bet with any card wins more hands, and loses chips."""
    bot = write(
        examples / "bluffer.py",
        """
        import sys
        from arena_bot import run
        CHANCE = float(sys.argv[2])
        run(lambda r: "bet" if r.view["card"] == "KS" or r.rng.random() < CHANCE else "pass")
        """,
    )
    config = write_config(examples, POKER_BOTS, **KUHN)
    flags = ["--param", "bluff=0:1", "--start", "bluff=0.6", "--generations", 4, "--deals", 60, "--seed", 1]
    flags += ["--against", examples / "bots/nash.py", "--state", examples / "search.json", "--workers", 1]
    done = arena("tune", bot, "--config", config, *flags, "--format", "json")
    assert json.loads(done.stdout)["settings"]["bluff"] < 0.5 and "points a game" in done.stderr


@pytest.mark.slow
def test_partnerships_with_random_openings_get_their_sides_mean(examples):
    bots = ["bots/whist_bot.py", "builtin:random"]
    config = write_config(examples, bots, variant="whist.py", deals=30, rank_by="score", opening_moves=4)
    arena("tournament", config)
    seats = [pair for game in export(config) for pair in zip(game["bots"], game["scores"], strict=True)]
    for name, row in standings(config).items():
        assert row["score"] == pytest.approx(fmean(score for bot, score in seats if bot == name))


@pytest.mark.parametrize("highest_wins", [True, False])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"schedule": "gauntlet"},
        {"anchors": ["b", "c"]},
        {"schedule": "race", "places": 1, "deals": 500},
        {"schedule": "swiss", "rounds": 3},
        {"schedule": "knockout"},
    ],
    ids=str,
)
def test_every_format_goes_by_score(play, keys, highest_wins):
    result = play([*"adcb"], rare_big_wins, highest_wins, **{"deals": 60} | keys)
    assert order(result)[0] == "a" and (result.rows[0].score > 0) == highest_wins
    assert keys.get("schedule") != "race" or result.status.conclusion == "The winner is settled."
    for heat in result.bracket[-1] if result.bracket else ():
        assert (heat.shares["a"] > 1) if highest_wins else (heat.shares["a"] < -1)


def test_a_knockout_is_decided_again_when_the_rule_changes(play):
    keys = {"schedule": "knockout", "deals": 30}
    assert order(play([*"abcd"], rare_big_wins, **keys, rank_by="place"))[0] == "d"
    assert order(play([*"abcd"], rare_big_wins, **keys))[0] == "a"


@pytest.mark.slow
def test_a_final_takes_the_best_by_score(examples):
    write_config(examples, [*POKER_BOTS, {"name": "twin", "path": "bots/nash.py"}], **KUHN | {"deals": 300})
    arena("tournament", examples / "cup.toml")
    final = write(
        examples / "final.toml",
        'variant = "kuhn_poker.py"\ndeals = 1\nqualifiers = { from = "cup.toml", top = 2 }',
    )
    arena("tournament", final)
    assert {*standings(final)} == {"nash", "twin"}


@pytest.mark.parametrize("highest_wins", [True, False])
def test_a_forfeit_is_worse_than_any_score_and_the_opponent_keeps_its_own(play, highest_wins):
    def merit(seated, rng):
        return [None if name == "a" and seat == 0 else 5 - 2 * seat for seat, name in enumerate(seated)]

    result = play([*"ab"], merit, highest_wins, deals=10)
    sign = 1 if highest_wins else -1
    assert [(row.bot, sign * row.score) for row in result.rows] == [("b", (5 + 3) / 2), ("a", (2 + 3) / 2)]


def test_a_forfeit_does_not_win_a_heat_or_escape_a_game_that_all_forfeited(play):
    def merit(seated, rng):
        return [None, None] if seated[0] == "a" else [None if name == "a" else 5 for name in seated]

    result = play([*"ab"], merit, schedule="knockout", deals=3)
    assert result.bracket[0][0].shares == {"a": 4, "b": 4.5}
    assert [(row.bot, row.score) for row in result.rows] == [("b", 4.5), ("a", 4)]


def test_partners_share_their_score_and_a_forfeit(play):
    def merit(seated, rng):
        return [None if seated[0] == "a" else 8, 1, 2, 5]

    result = play([*"ab"], merit, teams=((0, 2), (1, 3)), deals=10)
    assert [(row.bot, row.score) for row in result.rows] == [("b", (5 + 3) / 2), ("a", (2 + 3) / 2)]


def test_repeats_are_in_the_mean_and_do_not_narrow_its_interval(play):
    def merit(seated, rng):
        if "r" in seated:
            return [rng.gauss(30 if name == "d" else 20, 0.01) for name in seated]
        return [5, 5] if "d" in seated else [50, 50]

    few, many = ({row.bot: row for row in play([*"abdr"], merit, deals=deals).rows} for deals in (20, 200))
    assert many["a"].score == pytest.approx((50 + 5 + 20) / 3, abs=0.01)
    assert many["a"].score_high - many["a"].score > 0.85 * (few["a"].score_high - few["a"].score)


def test_the_same_cards_count_once_and_an_anchor_is_level_with_its_equal(play):
    def merit(seated, rng):
        lead = rng.gauss(seated.index("B") * 4 - 2, 3) if "B" in seated else rng.gauss(0, 0.01)
        return [lead, -lead]

    results = [
        play(["A", "B", *map(str, range(size))], merit, anchors=["A", "B"], deals=40) for size in (2, 20)
    ]
    assert results[1].lead("A", "B")[1] == pytest.approx(results[0].lead("A", "B")[1], rel=0.05)
    assert results[1].lead("A", "0")[0] == pytest.approx(0, abs=0.01)


def test_the_pages_name_no_sure_leader_while_the_orders_differ(play, tmp_path):
    result = play([*"ab"], rare_big_wins, rank_by="place")
    assert result.as_json()["orders_differ"] and "no leader is sure" in result.verdict()
    with open_store(tmp_path / "cup.db") as store:
        assert not summarise(store, compute_standings(store)).bots["b"].lead.real


def test_orders_that_differ_only_by_luck_are_not_remarked_on(play):
    result = play(
        [*"abcdefgh"], lambda seated, rng: [rng.gauss(0, 1), rng.gauss(0, 1)], rank_by="place", deals=20
    )
    assert sorted(result.rows, key=lambda row: -row.score) != result.rows
    assert not result.as_json()["orders_differ"]


def test_forfeits_alone_do_not_make_the_orders_differ(play):
    def merit(seated, rng):
        ours, theirs = (None, 100) if rng.random() < 0.35 else (100, 100 - rng.uniform(0.01, 0.1))
        return [ours if name == "a" else theirs for name in seated]

    result = play([*"ab"], merit, rank_by="place", deals=300, limits={"max_faults": 1000})
    assert result.scores.is_ahead(*reversed(result.order)) and "a is really ahead" in result.verdict()


def test_a_version_is_measured_against_the_same_opponents_as_the_next(play, tmp_path):
    for version, strength in (("1", 1), ("2", 4)):

        def merit(seated, rng, strength=strength):
            return [rng.gauss(strength if name == "a" else -strength, 0.1) for name in seated]

        bot = simulated.Bot
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                simulated, "Bot", lambda name, _, run, v=version, bot=bot: bot(name, v * (name == "a"), run)
            )
            play([*"ab"], merit, deals=20)
    with open_store(tmp_path / "cup.db") as store:
        ratings = VersionRatings(store)
        met = HeadToHead(store, compute_standings(store).evidence).between("a", "b")
    assert ratings.gain("a", "2", "1").lead == pytest.approx(3, abs=0.1)
    assert ratings.figure(ratings.row("a", "2")).value == pytest.approx(met.score.mean)


@pytest.mark.parametrize("highest_wins", [True, False])
def test_an_older_file_shows_by_its_games_which_score_wins(play, tmp_path, highest_wins):
    before = play([*"ab"], rare_big_wins, highest_wins, rank_by="place")
    with closing(sqlite3.connect(tmp_path / "cup.db")) as db, db:
        db.execute("UPDATE tournament SET setup = json_remove(setup, '$.ranking')")
    with open_store(tmp_path / "cup.db") as store:
        assert compute_standings(store).as_json() == before.as_json()


def test_a_built_in_game_has_scores_only_when_it_goes_by_them(tmp_path):
    assert "score" not in simulated.played(tmp_path, ["b1", "b3"], deals=20)[0]["standings"][0]
    best, worst = simulated.played(tmp_path, ["b1", "b3"], deals=20, rank_by="score")[0]["standings"]
    assert best["bot"] == "b3" and best["score"] < worst["score"]


@pytest.mark.parametrize(
    ("rank_by", "line", "message"),
    [
        ("score", {"share": 0.6}, "in place of a share give `score`"),
        ("score", {"score": [10, 20]}, "with the worse first"),
        ("score", {"score": float("nan")}, "score must be"),
        ("score", {"score": []}, "score must be"),
        ("place", {"score": 1}, "give a share"),
        ("place", {}, "share must be"),
        ("points", {}, "rank_by"),
    ],
)
def test_a_rubric_must_suit_the_rule(tmp_path, rank_by, line, message):
    keys = {
        "variant": "ethiopian-crazy",
        "rank_by": rank_by,
        "grading": {"beat": {"bot": "a", "points": 1} | line},
    }
    with pytest.raises(BadInput, match=message):
        read_rubric(make_config(tmp_path / "cup.toml", keys))


def test_a_game_may_choose_by_its_rules(tmp_path):
    def ranked_by(answer, **keys):
        source = GAME + f"\n        choose_rank_by = classmethod(lambda cls, rules: {answer!r})\n"
        write(tmp_path / f"{answer}.py", source.format(highest_wins=True, teams=(), seats=2))
        return make_config(tmp_path / "cup.toml", {"variant": f"{answer}.py"} | keys).ranking.by

    assert (ranked_by("place"), ranked_by("place", rank_by="score")) == ("place", "score")
    with pytest.raises(GameFailed, match="choose_rank_by must return"):
        ranked_by("points")


@pytest.mark.parametrize(
    ("name", "rank_by"), [("kuhn_poker", "score"), ("hearts", "score"), ("connect_four", "place")]
)
def test_the_openspiel_example_chooses_by_its_utilities(name, rank_by):
    pytest.importorskip("pyspiel")
    assert load_config(ROOT / f"tournaments/openspiel/{name}.toml").ranking.by == rank_by
