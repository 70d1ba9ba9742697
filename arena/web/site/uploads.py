"""Takes entrants' uploads, limits their rate, and has them checked and entered in turn."""

import hashlib
import math
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus

import trio
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from arena.bots.upload import upload_snapshot
from arena.config import Config
from arena.errors import BadFile, BadInput, CannotGoOn, Warn
from arena.process.host import Host
from arena.process.install import BOTS_AT_ONCE
from arena.registry.records import UPLOADED, Entrant, Upload
from arena.registry.registry import Arrival, Closed, Registry
from arena.registry.submitting import submit
from arena.registry.uploads import read_uploads, save_upload, upload_content
from arena.system.processes import missing_guards
from arena.text import counted, printable
from arena.web.site.pacing import in_own_thread

MAX_UPLOAD_BYTES = 32 << 20
UPLOADS_AN_HOUR = 30
MAX_UNFINISHED = 2
"""For each entrant. The second lets one who has just sent the wrong file send the right one in time."""
_HOUR = 3600
_SITE_FAILED = "The site failed, and your bot is not to blame. Please send it again."


@dataclass
class _Traffic:
    """One entrant's uploads."""

    times: deque[float] = field(default_factory=lambda: deque(maxlen=UPLOADS_AN_HOUR))
    unfinished: int = 0
    waiting: deque[Upload] = field(default_factory=deque)
    turn: trio.Lock = field(default_factory=trio.Lock)
    """It is held during a check."""
    taking: trio.Lock = field(default_factory=trio.Lock)
    """It is held while an upload is stored, so that a second sending finds the first."""
    newest: Upload | None = None
    newest_digest: bytes = b""


class TooLate(HTTPException):
    """The refusal of an upload after the deadline, which a page shows in the reader's time zone."""

    def __init__(self, status: HTTPStatus, error: Closed) -> None:
        super().__init__(status, str(error))
        self.closes = error.closes


@contextmanager
def refusing(status: HTTPStatus) -> Iterator[None]:
    """Answers BadInput in the block with its message and this status."""
    try:
        yield
    except Closed as error:
        raise TooLate(status, error) from None
    except BadFile as error:
        raise CannotGoOn(error) from None
    except BadInput as error:
        raise HTTPException(status, printable(str(error), keep="\n\t")) from None


def why_unsafe(config: Config) -> str | None:
    """Says why strangers' code may not run here, if it may not."""
    if config.sandbox == "off":
        return 'its config sets sandbox = "off"'
    if missing := missing_guards():
        return f"its system lacks these guards: {'; '.join(missing)}"
    return None


class UploadQueue:
    """The uploads that await a verdict. Checks run in `nursery`, so that they outlast their requests."""

    def __init__(self, registry: Registry, host: Host, nursery: trio.Nursery, tell: Warn) -> None:
        self._registry, self._host, self._nursery, self._tell = registry, host, nursery, tell
        self._traffic: dict[str, _Traffic] = defaultdict(_Traffic)
        self._checks = trio.CapacityLimiter(BOTS_AT_ONCE)
        self._unsaved: dict[str, Upload] = {}
        """By id, the uploads that are being checked, or whose verdicts could not be stored."""
        for upload in reversed(read_uploads(registry)):
            self._traffic[upload.entrant].times.append(upload.received.timestamp())
            if not upload.has_verdict:
                self._queue(upload)

    async def of(self, entrant: Entrant | None) -> list[Upload]:
        """Returns one entrant's uploads, or everyone's, newest first."""
        stored = await trio.to_thread.run_sync(read_uploads, self._registry, entrant.id if entrant else None)
        return [self._unsaved.get(each.id, each) for each in stored]

    def are_all_checked(self) -> bool:
        """Returns whether every upload has its verdict. The thread that plays calls this, hence the copy."""
        return not any(each.unfinished for each in list(self._traffic.values()))

    async def check_may_upload(self, entrant: Entrant | None) -> None:
        """Raises HTTPException if an upload would not be taken now."""
        if reason := why_unsafe(self._registry.config):
            message = f"This site takes no uploads, as it could not keep them in a sandbox: {reason}."
            raise HTTPException(HTTPStatus.FORBIDDEN, message)
        if entrant:
            with refusing(HTTPStatus.FORBIDDEN):
                arrival = Arrival(UPLOADED, datetime.now(UTC))
                await trio.to_thread.run_sync(self._registry.check_may_enter, entrant.name, arrival)
            self._check_rate(self._traffic[entrant.id])

    @contextmanager
    def receiving(self, entrant: Entrant) -> Iterator[None]:
        """Counts an upload from its first byte, so that many at once cannot slip past the limits."""
        traffic = self._traffic[entrant.id]
        self._check_rate(traffic)
        traffic.times.append(time.time())
        traffic.unfinished += 1
        try:
            yield
        finally:
            traffic.unfinished -= 1

    async def submit(self, entrant: Entrant, token: str, filename: str, content: bytes) -> Upload:
        """Stores and queues an upload. If the same file has just been sent, it returns that one."""
        upload = Upload(entrant=entrant.id, token=token, sent_as=filename, received=datetime.now(UTC))
        traffic, digest = self._traffic[entrant.id], hashlib.sha256(content).digest()
        async with traffic.taking:
            last = traffic.newest if digest == traffic.newest_digest else None
            if last and not last.has_verdict and (last.token, last.sent_as) == (token, filename):
                return last
            await trio.to_thread.run_sync(save_upload, self._registry, upload, content)
            traffic.newest, traffic.newest_digest = upload, digest
            self._queue(upload)
        return upload

    async def go_back(self, entrant: Entrant, token: str, version: str) -> None:
        """Enters one of the entrant's earlier versions again. It counts as an upload, but needs no check."""
        async with self._traffic[entrant.id].taking:
            entry = (await trio.to_thread.run_sync(self._registry.find_by_id, entrant.id)).entry
            # If that version is entered and nothing may replace it, the form was sent twice.
            if not entry or entry.version != version or self._traffic[entrant.id].unfinished:
                await self._restore(entrant, token, version)

    async def _restore(self, entrant: Entrant, token: str, version: str) -> None:
        await self.check_may_upload(entrant)
        if self._traffic[entrant.id].unfinished:
            message = "Wait for the verdict on your last upload, which may replace your bot."
            raise HTTPException(HTTPStatus.CONFLICT, message)
        upload = Upload(
            entrant=entrant.id, token=token, sent_as="", received=datetime.now(UTC), version=version
        )
        with self.receiving(entrant), refusing(HTTPStatus.CONFLICT):
            await trio.to_thread.run_sync(self._registry.restore, entrant.name, version, _arrival(upload))
        upload.state, upload.text = "accepted", f"{entrant.name} is back at version {version}."
        await self._conclude(entrant.name, upload)

    def _queue(self, upload: Upload) -> None:
        traffic = self._traffic[upload.entrant]
        traffic.unfinished += 1
        traffic.waiting.append(upload)
        self._nursery.start_soon(self._check_next, traffic)

    def _check_rate(self, traffic: _Traffic) -> None:
        if traffic.unfinished >= MAX_UNFINISHED:
            message = f"You have {MAX_UNFINISHED} uploads without a verdict yet. Wait for one of them."
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, message)
        times = traffic.times
        if len(times) == UPLOADS_AN_HOUR and (wait := math.ceil(times[0] + _HOUR - time.time())) > 0:
            minutes = counted(math.ceil(wait / 60), "minute")
            message = f"The limit is {UPLOADS_AN_HOUR} uploads an hour. Try again in {minutes}."
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(wait)})

    async def _check_next(self, traffic: _Traffic) -> None:
        # An entrant's uploads are checked one at a time, oldest first, so that the last one sent stays.
        async with traffic.turn, self._checks:
            upload = traffic.waiting.popleft()
            self._unsaved[upload.id], name = replace(upload, state="checking"), "an entrant"
            try:
                name = (await trio.to_thread.run_sync(self._registry.find_by_id, upload.entrant)).name
                await in_own_thread(partial(self._check_and_enter, name, upload))
            except Exception as error:  # One upload must not take the contest down.
                if isinstance(error, BadInput) and not isinstance(error, BadFile):
                    upload.state, upload.refusal = "rejected", printable(str(error), keep="\n\t")
                else:
                    cause = error if isinstance(error, BadFile | CannotGoOn | OSError) else repr(error)
                    self._tell(f"warning: an upload for {name} could not be checked: {cause}")
                    upload.state, upload.refusal = "failed", _SITE_FAILED
                upload.text = upload.refusal
            await self._conclude(name, upload)
        traffic.unfinished -= 1

    async def _check_and_enter(self, name: str, upload: Upload) -> None:
        if reason := why_unsafe(self._registry.config):  # The site may have had a sandbox when this came.
            raise CannotGoOn(reason)
        snapshot = upload_snapshot(name, upload.sent_as, upload_content(self._registry, upload))
        upload.version = snapshot.bot.version
        verdict, upload.text, entrant, _ = await submit(
            self._registry, self._host, snapshot, _arrival(upload)
        )
        if entrant:
            upload.state, upload.version = "accepted", entrant.versions[0].version
        else:
            upload.state, upload.refusal = "rejected", verdict.summary

    async def _conclude(self, name: str, upload: Upload) -> None:
        """Stores a verdict, and only then lets anyone see it, so that no restart can take it back."""
        try:
            await trio.to_thread.run_sync(save_upload, self._registry, upload)
            self._unsaved.pop(upload.id, None)
        except (BadInput, CannotGoOn, OSError) as error:
            self._tell(f"warning: a verdict for {name} could not be stored: {error}")
            self._unsaved[upload.id] = upload
        self._tell(f"{name}: {upload.state} {upload.version}".rstrip())


def _arrival(upload: Upload) -> Arrival:
    return Arrival(UPLOADED, upload.received, upload.token)
