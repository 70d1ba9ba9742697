"""A local worker's main program. It plays the batches that come on stdin, and ends when that closes."""

import gc
from contextlib import AbstractContextManager, nullcontext, suppress

import trio

from arena.errors import BadInput, CannotGoOn
from arena.nursery import open_nursery
from arena.process.pool import Pool, open_pool
from arena.process.stdout import divert_stdout
from arena.referee.batch import play_batch
from arena.referee.stalls import reporting_stalls
from arena.system.processes import pipe_stream
from arena.workers.channel import Channel, Failure, Order


async def main() -> None:
    channel: Channel[Order] = Channel(pipe_stream(divert_stdout()), pipe_stream(0), Order)
    with suppress(trio.BrokenResourceError):
        try:
            await _serve(channel)
        except (BadInput, CannotGoOn, OSError) as error:
            await channel.send(Failure.of(error))


async def _serve(channel: Channel[Order]) -> None:
    order = await channel.receive()
    with _reporting_stalls(order):
        order.batch.terms.load_game()
    async with open_pool(order.host, order.batch.terms.limits, order.host.pin, workers=order.workers) as pool:
        while True:
            await _play(order, pool, channel)
            try:
                order = await channel.receive()
            except trio.BrokenResourceError:
                return  # This is the normal end, at which the bots get their second to exit.


def _reporting_stalls(order: Order) -> AbstractContextManager[None]:
    return reporting_stalls(order.stall_folder) if order.stall_folder else nullcontext()


async def _play(order: Order, pool: Pool, channel: Channel[Order]) -> None:
    async with open_nursery() as nursery:
        # Nothing is sent to a busy worker, so this only ever raises: when the run has gone.
        nursery.start_soon(channel.receive)
        with _reporting_stalls(order):
            timing = await play_batch(order.batch, pool, channel.send)
        nursery.cancel_scope.cancel()
    await channel.send(timing)


if __name__ == "__main__":
    gc.freeze()  # No collection, in the middle of a game or at exit, then goes over the imports.
    gc.set_threshold(20_000)  # A game makes many small containers, and no cycles.
    trio.run(main)
