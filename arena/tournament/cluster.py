"""Plays batches on a Dask cluster."""

from contextlib import AbstractAsyncContextManager

from arena.errors import CannotGoOn
from arena.referee.data import Host
from arena.tournament.field import Warn
from arena.tournament.workers import Workers


def cluster_workers(address: str, host: Host, warn: Warn) -> AbstractAsyncContextManager[Workers]:
    raise CannotGoOn("playing on a cluster is not written yet")
