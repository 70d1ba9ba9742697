"""Makes a form safe to send twice, as a double click or a phone's retry does."""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

import trio

_T = TypeVar("_T")
_KEPT_SECONDS = 120
_MOST_KEPT = 200


class SentForms(Generic[_T]):
    """The results of recent forms. Each copy of a form has a random field `once`, which tells it apart."""

    def __init__(self) -> None:
        self._results: dict[object, tuple[float, _T]] = {}
        self._lock = trio.Lock()

    async def once(self, address: str, form: Mapping[str, str], act: Callable[[], Awaitable[_T]]) -> _T:
        """Returns the result of `act`, or else of the same form's first sending, for which it waits."""
        if not form.get("once"):
            return await act()
        async with self._lock:
            recent = list(self._results.items())[-_MOST_KEPT:]
            self._results = {key: kept for key, kept in recent if time.monotonic() < kept[0]}
            if (key := (address, *form.items())) not in self._results:
                result = await act()
                self._results[key] = time.monotonic() + _KEPT_SECONDS, result
            return self._results[key][1]
