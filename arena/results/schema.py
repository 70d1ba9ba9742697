"""The tables of a results file, and the migration that gives an older file the same ones."""

import json
import sqlite3
from collections import defaultdict
from typing import Any

APPLICATION_ID = int.from_bytes(b"AREN")
FORMAT = 4

# These are the small tables. A migration from format 1 or 2 writes them anew.
_SCHEDULE = {
    "tournament": """(  -- It has one row.
    setup TEXT NOT NULL,  -- JSON
    status TEXT NOT NULL DEFAULT '{}',  -- JSON: what the format had to say after the last step
    finished INTEGER NOT NULL DEFAULT 0
)""",
    "bots": """(
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    first_name TEXT NOT NULL,  -- it goes into the cards, and stays if the bot is renamed
    version TEXT NOT NULL REFERENCES snapshots,
    command TEXT NOT NULL,  -- JSON
    build TEXT NOT NULL,  -- JSON
    current INTEGER NOT NULL DEFAULT 0,  -- it was in the field of the latest run
    streak INTEGER NOT NULL DEFAULT 0,  -- forfeits in a row
    set_aside INTEGER NOT NULL DEFAULT 0,
    time_us INTEGER NOT NULL DEFAULT 0,  -- totals over its games
    asked INTEGER NOT NULL DEFAULT 0,
    cohort TEXT NOT NULL DEFAULT '',  -- it goes into the cards of its tables
    on_ladder INTEGER NOT NULL DEFAULT 0,  -- it plays again on new cards when the contest closes
    UNIQUE (name, version)
)""",
    "tables": """(
    id INTEGER PRIMARY KEY,
    bots TEXT NOT NULL,  -- JSON: bot ids
    stage INTEGER NOT NULL DEFAULT 0,
    cohorts TEXT NOT NULL DEFAULT '',  -- those that its bots had when it was made
    current INTEGER NOT NULL DEFAULT 0,  -- its games are in the standings
    wanted INTEGER NOT NULL DEFAULT 0,  -- the deals that the format has asked for
    done INTEGER NOT NULL DEFAULT 0,  -- the deals of completed steps
    UNIQUE (bots, stage, cohorts)
)""",
    "blocks": """(  -- Games are numbered before they are played, so no number depends on timing.
    first_game INTEGER PRIMARY KEY,
    table_id INTEGER NOT NULL REFERENCES tables,
    first_deal INTEGER NOT NULL,
    deals INTEGER NOT NULL
)""",
    "replaced": """(  -- It has the rows that `games` had for the games that were played again.
    game INTEGER NOT NULL,
    lineup TEXT NOT NULL,
    ranks TEXT NOT NULL,
    forfeits TEXT NOT NULL,
    record INTEGER NOT NULL REFERENCES records
)""",
}
_CONTENT = {
    "snapshots": "(version TEXT PRIMARY KEY, archive BLOB NOT NULL)",
    "games": """(  -- It has only what the standings need, to read fast. Each text has a digit for each seat.
    game INTEGER PRIMARY KEY,
    lineup TEXT NOT NULL,  -- index into the table's bots
    ranks TEXT NOT NULL,
    forfeits TEXT NOT NULL,  -- 1 or 0
    record INTEGER NOT NULL REFERENCES records
)""",
    "records": """(
    id INTEGER PRIMARY KEY,
    moves BLOB NOT NULL,  -- for each decision with a choice, a byte: the index into the legal moves
    details BLOB NOT NULL,  -- msgpack: scores, time_us, asked, overruns, notes, faults and perhaps a trace
    seal BLOB NOT NULL  -- a checksum of the whole game
)""",
    "move_logs": """(  -- It has only the newest games of each bot: see move_logs.py.
    bot INTEGER NOT NULL REFERENCES bots,
    record INTEGER NOT NULL REFERENCES records,
    seat INTEGER NOT NULL,
    times BLOB NOT NULL,  -- msgpack: the microseconds of each move that it chose
    printed BLOB NOT NULL,  -- empty, or zlib of msgpack: text by request id
    UNIQUE (bot, record, seat)
)""",
}
SCHEMA = "".join(f"CREATE TABLE {name} {columns};\n" for name, columns in (_SCHEDULE | _CONTENT).items())

_Rows = dict[str, list[dict[str, Any]]]


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, in_place: bool) -> None:
    """Brings an older file up to today's format, in one transaction.

    Unless `in_place`, the file stays as it is. The new tables are then temporary ones of this connection,
    which SQLite reads in preference to the file's own.
    """
    if (version := format_of(db)) == FORMAT:
        return
    place = "main" if in_place else "temp"
    with db:
        db.execute("BEGIN")
        if version < 3:
            _rewrite_schedule(db, version, place)
        db.execute(f"CREATE TABLE {place}.move_logs {_CONTENT['move_logs']}")
        if in_place:
            db.execute(f"PRAGMA user_version={FORMAT}")


def _rewrite_schedule(db: sqlite3.Connection, version: int, place: str) -> None:
    rows = {name: _read(db, name) for name in _SCHEDULE if name != "replaced"}
    for bot in rows["bots"]:
        bot["first_name"] = bot["name"]
    if version == 1:
        _complete_format_1(db, rows)
    for name, columns in _SCHEDULE.items():
        if place == "main" and name in rows:
            db.execute(f"DROP TABLE {name}")
        db.execute(f"CREATE TABLE {place}.{name} {columns}")
        for row in rows.get(name, ()):
            db.execute(f"INSERT INTO {name} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def _read(db: sqlite3.Connection, table: str) -> list[dict[str, Any]]:
    cursor = db.execute(f"SELECT * FROM {table} ORDER BY rowid")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def _complete_format_1(db: sqlite3.Connection, rows: _Rows) -> None:
    """Adds what format 1 lacks: the format's keys, and how far each table and the whole run have come."""
    setup = json.loads(rows["tournament"][0]["setup"])
    schedule, mode = setup.pop("plan").split()
    setup |= {"format": {"schedule": schedule, "tables": mode}, "field": []}
    blocks = defaultdict(list)
    for block in rows["blocks"]:
        blocks[block["table_id"]].append(block)
    set_aside = {bot["id"] for bot in rows["bots"] if bot["set_aside"]}
    finished = True
    for table in rows["tables"]:
        table["wanted"] = setup["deals"]
        table["done"] = _whole_deals(db, blocks[table["id"]], setup["terms"]["seats"])
        if table["current"] and set_aside.isdisjoint(json.loads(table["bots"])):
            finished = finished and table["done"] >= table["wanted"]
    rows["tournament"] = [{"setup": json.dumps(setup), "finished": finished}]


def _whole_deals(db: sqlite3.Connection, blocks: list[dict[str, Any]], seats: int) -> int:
    """Counts the deals that a table has played in every rotation, up to the first that it has not."""
    games = 0
    for block in blocks:
        numbers = range(block["first_game"], block["first_game"] + block["deals"] * seats)
        query = "SELECT game FROM games WHERE game >= ? AND game < ?"
        played = {game for (game,) in db.execute(query, (numbers.start, numbers.stop))}
        games += next((index for index, game in enumerate(numbers) if game not in played), len(numbers))
        if len(played) < len(numbers):
            break
    return games // seats
