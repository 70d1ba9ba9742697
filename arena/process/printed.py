"""What a bot prints during one game: collected by request, cut to a limit, and packed for storing."""

import zlib
from collections.abc import Callable

import msgspec

MOVE_BYTES = 4 << 10
GAME_BYTES = 64 << 10

_MOVE_IS_CUT = f"\n(A log keeps the first {MOVE_BYTES >> 10} KiB of a move.)".encode()
_GAME_IS_CUT = f"\n(A log keeps the first {GAME_BYTES >> 10} KiB of a game, so it ends here.)".encode()
# Only a damaged file unpacks to more, even if every byte was a move of its own and was not UTF-8.
_MOST_UNPACKED = 16 * GAME_BYTES


class Printed:
    def __init__(self) -> None:
        self._by_request: dict[int, bytes] = {}
        self._size = 0

    def add(self, request_id: int, data: bytes) -> None:
        before = self._by_request.get(request_id, b"")
        if len(before) > MOVE_BYTES or self._size > GAME_BYTES:
            return
        move_room, game_room = MOVE_BYTES - len(before), GAME_BYTES - self._size
        if len(data) > (room := min(move_room, game_room)):
            data = data[:room] + (_MOVE_IS_CUT if move_room + len(_MOVE_IS_CUT) < game_room else _GAME_IS_CUT)
        self._by_request[request_id] = before + data
        self._size += len(data)

    def take(self, decode: Callable[[bytes], str]) -> bytes:
        """Returns it all packed, which for a silent bot is no bytes, and begins the next game's."""
        if not self._by_request:
            return b""
        texts = {request_id: decode(data) for request_id, data in self._by_request.items()}
        self._by_request, self._size = {}, 0
        return zlib.compress(msgspec.msgpack.encode(texts))


def unpack_printed(packed: bytes) -> dict[int, str]:
    """Returns the text by request id. Raises zlib.error or msgspec.DecodeError if it is damaged."""
    if not packed:
        return {}
    unpacked = zlib.decompressobj().decompress(packed, _MOST_UNPACKED)
    return msgspec.msgpack.decode(unpacked, type=dict[int, str])
