"""Everything random in a game, derived from its deal's secret by a one-way hash.

Stored games are replayed through these functions, so their results must never change.
"""

import hashlib
import struct

from arena.games import Shuffle


def shuffler(secret: bytes) -> Shuffle:
    def shuffle(cards: list[str], hand: int, count: int) -> list[str]:
        # Not random.shuffle: its stream can be predicted, and may differ between Python versions.
        size = len(cards)
        stream = hashlib.shake_256(b"%b shuffle %d %d" % (secret, hand, count)).digest(8 * size)
        keys = struct.unpack(f"<{size}Q", stream)
        return [cards[index] for index in sorted(range(size), key=keys.__getitem__)]

    return shuffle


def bot_seed(secret: bytes, rotation: int, seat: int) -> int:
    return int.from_bytes(hashlib.shake_256(b"%b bot %d %d" % (secret, rotation, seat)).digest(4))


def deal_label(secret: bytes) -> str:
    """A name for the deal that may be shown to anyone."""
    return hashlib.shake_256(b"%b label" % secret).hexdigest(8)
