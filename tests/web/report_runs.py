"""Makes results files quickly: the real referee and writer, with players that need no process."""

import json
import random
import re

from msgspec.structs import replace

from arena.bots.bot import Bot
from arena.formats.history import Format
from arena.formats.seating import lineup
from arena.formats.steps import next_round
from arena.games.registry import checksum, choose_game, find_game
from arena.process.host import Limits
from arena.process.printed import Printed
from arena.process.replies import Forfeit
from arena.referee.data import Fixture, Terms
from arena.referee.game_loop import play_game
from arena.results.history import history_of
from arena.results.ranking import Ranking
from arena.results.store import Cards, Setup
from arena.results.writer import open_writer


class Player:
    """With the chance `skill` it makes its first legal move, which sheds a card, and otherwise any."""

    def __init__(self, skill=1.0, note=None, crashes=False, prints=""):
        self.skill, self.note, self.crashes = skill, note, crashes
        self.prints, self.printed = prints, Printed()
        self.random = random.Random(0)

    def tell(self, message):
        pass

    def ask(self, request, limit_ms):
        if self.crashes:
            raise Forfeit("crash", "PRIVATE-DETAIL <b>x</b>")
        if self.prints:
            self.printed.add(request["id"], self.prints.encode())
        legal = request["legal"]
        move = legal[0] if self.random.random() < self.skill else self.random.choice(legal)
        return {"id": request["id"], "move": move, "note": self.note}, 250

    def stop_and_read_log(self):
        return "PRIVATE-STDERR </script><b>x</b>"


def make_run(
    path,
    players,
    variant="ethiopian-crazy",
    seats=2,
    deals=1,
    rules=None,
    name="Cup",
    plays=None,
    schedule="round-robin",
    rank_by="place",
    max_faults=10**6,
):
    """`players` are by name. `plays` says of a game's number whether it has been played yet."""
    variant, source = choose_game(variant)
    rules = find_game(variant, source).complete_rules(seats, rules or {})
    terms = Terms(variant, seats, rules, Limits(max_faults=max_faults), source, checksum(variant, source))
    game = terms.game_type()
    terms = replace(terms, opening_moves=game.opening_moves, teams=tuple(map(tuple, game.teams)))
    setup = Setup(name, terms, "1", True, deals, 1, Format(schedule), tuple(players))
    if rank_by == "score":
        setup = replace(setup, ranking=Ranking(rank_by, game.highest_wins))
    bots = [Bot(name, f"{index:08x}", ("none",)) for index, name in enumerate(players)]
    with open_writer(path, setup) as writer:
        writer.enter(setup, dict.fromkeys(bots, Cards()), _archive)
        writer.begin_round(next_round(history_of(writer)))
        played = 0
        while blocks := writer.blocks[played:]:
            played = len(writer.blocks)
            for block in blocks:
                numbers = filter(plays, writer.numbers(block))
                writer.add([(block.table, *_play(writer, block, number, players)) for number in numbers])
            if not writer.games_missing():
                tables = writer.current_tables().items()
                writer.end_step(
                    {key: range(each.done, each.wanted) for key, each in tables if each.done < each.wanted}
                )
                writer.begin_round(next_round(history_of(writer)))
    return path


def replays_in(html):
    return [json.loads(text) for text in re.findall(r'class="viewer-game"[^>]*>(.*?)</script>', html)]


def _play(writer, block, number, players):
    terms, table = writer.setup.terms, block.table
    deal, rotation = divmod(number - block.first_game, terms.sides)
    deal += block.first_deal
    secret, seated = (
        writer.secret(table, deal),
        lineup(len(table.bots), terms.seats, deal, rotation, terms.teams),
    )
    fixture = Fixture(number, secret, rotation, seated)
    by_seat = [players[table.bots[bot].name] for bot in seated]
    record = play_game(terms, fixture, by_seat)
    return secret, replace(record, printed=[player.printed.take(bytes.decode) for player in by_seat])


def _archive(bot):
    return b""
