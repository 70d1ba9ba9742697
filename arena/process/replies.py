"""Reads what a bot writes: bytes in, a message or a named fault out. No I/O."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

import msgpack
import msgpack.fallback
import msgspec

from arena.text import shortened

MAX_MESSAGE = 64 * 1024
MAX_NOTE = 200
INTERRUPTED = "until arena interrupted it, which is the KeyboardInterrupt in its log."
"""These words end the sentence on where a bot hung."""

# Decoding reserves the room that headers ask for, so anything longer is first checked to be whole.
_SHORT = 256
_MAP_MARKERS = {*range(0x80, 0x90), 0xDE, 0xDF}
_UNDECODABLE = (ValueError, TypeError, OverflowError, RecursionError, msgpack.UnpackException)

FaultKind = Literal["timeout", "crash", "illegal", "protocol"]
Cause = Literal["not_a_map", "no_answer", "stuck", "held_back", "wrong_format"]
"""What a failure's kind and exit status leave unsaid: text on stdout, silence, silence that outlasts its
input, an answer that was never flushed, or a program for another kind of machine."""
Message = dict[Any, Any]


class _PlainAnswer(TypedDict):
    """Nearly every message is just this, which decodes three times as fast with its shape known."""

    id: int
    move: str


_MAP_OF_TWO = 0x82
_decode_plain_answer: Callable[[bytes], Message] = msgspec.msgpack.Decoder(_PlainAnswer).decode  # type: ignore[assignment]


class Forfeit(Exception):
    """The bot's own doing, which costs it the game."""

    def __init__(self, kind: FaultKind, detail: str, cause: Cause | None = None, charged_us: int = 0) -> None:
        super().__init__(kind, detail)
        self.kind, self.detail, self.cause, self.charged_us = kind, detail, cause, charged_us
        self.stderr = ""


class ReplyReader:
    """Puts one message together from pieces. A bot answers one request at a time, so more is a fault."""

    def __init__(self) -> None:
        self.partial = bytearray()
        self._scanner = msgpack.Unpacker(max_buffer_size=4 * MAX_MESSAGE)

    def feed(self, data: bytes) -> Message | None:
        """Returns the message once it is whole. The two shortcuts are several times as fast as the rest."""
        if not self.partial:
            if data[0] == _MAP_OF_TWO and len(data) <= _SHORT:
                try:
                    return _decode_plain_answer(data)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                    pass
            if data[0] not in _MAP_MARKERS:
                raise not_a_map(data)
            if len(data) <= _SHORT:
                try:
                    message: Message = msgpack.unpackb(data)
                    return message
                except _UNDECODABLE:
                    pass
        return self._feed_piece(data)

    def _feed_piece(self, data: bytes) -> Message | None:
        self.partial += data
        if len(self.partial) > MAX_MESSAGE:
            raise Forfeit("protocol", "It wrote more than 64 KiB in answer to one request.")
        try:
            self._scanner.feed(data)
            self._scanner.skip()
            message: Message = msgpack.unpackb(self.partial, strict_map_key=False)
        except msgpack.OutOfData:
            return None
        except msgpack.ExtraData as error:
            raise unasked(bytes(error.extra)) from None
        except UnicodeDecodeError:
            raise Forfeit("protocol", "Its answer holds a string that is not valid UTF-8.") from None
        except msgpack.StackError:
            raise Forfeit("protocol", "Its answer is nested too deeply.") from None
        except _UNDECODABLE:
            raise Forfeit("protocol", f"Its answer is not valid msgpack: {_excerpt(self.partial)}.") from None
        self.partial.clear()
        return message

    def promises_too_much(self) -> bool:
        """Tells whether a header in the unfinished message announces more than a message may hold."""
        # Only the pure-Python unpacker checks a length before the bytes have come.
        scanner = msgpack.fallback.Unpacker(max_buffer_size=MAX_MESSAGE)
        scanner.feed(self.partial)
        try:
            scanner.skip()
        except msgpack.OutOfData:
            return False
        except _UNDECODABLE:
            return True
        return False


def check_ready(message: Message) -> None:
    if message.get("type") != "ready":
        raise Forfeit("protocol", f"It answered hello with {_shown(message)}, not {{'type': 'ready'}}.")


def chosen_move(message: Message, request_id: int, legal: Sequence[str]) -> int:
    """Returns the index in `legal` of the move that an answer makes."""
    answer_id, move = message.get("id"), message.get("move")
    if answer_id != request_id or type(answer_id) is not int:
        stale = type(answer_id) is int and 0 < answer_id < request_id
        cause = "a request that it had already answered" if stale else "a missing or wrong id"
        raise Forfeit("protocol", f"It answered request {request_id} with {_shown(message)}: {cause}.")
    if type(move) is not str:
        raise Forfeit("protocol", f"Its answer {_shown(message)} has no move that is a string.")
    try:
        return legal.index(move)
    except ValueError:
        moves = shortened(", ".join(legal), 300)
        raise Forfeit("illegal", f"It chose {_shown(move)}, but the legal moves were: {moves}.") from None


def not_a_map(data: bytes) -> Forfeit:
    return Forfeit(
        "protocol",
        f"It wrote {_excerpt(data)} to stdout, which is not a msgpack map. Text and logs belong on stderr.",
        "not_a_map",
    )


def unasked(data: bytes) -> Forfeit:
    if data[0] not in _MAP_MARKERS:
        return not_a_map(data)
    return Forfeit("protocol", f"It sent a message that nobody had asked for: {_excerpt(data)}.")


def _excerpt(data: bytes | bytearray) -> str:
    return repr(bytes(data[:60]))[1:] + ("..." if len(data) > 60 else "")


def _shown(value: object) -> str:
    return shortened(reprlib.repr(value), 200)
