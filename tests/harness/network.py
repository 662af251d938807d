"""A relay on loopback in front of a broker, which can turn into a black hole."""

import asyncio
import contextlib
import random

RETRANSMIT_SECONDS = 3.0
FORGET_SECONDS = 30.0


class _Route:
    """One connection through the relay."""

    def __init__(self) -> None:
        self.is_clear = asyncio.Event()
        self.task = asyncio.current_task()


class Relay:
    """In a black hole nothing arrives, not even the news that a connection has been closed."""

    def __init__(self, port: int, target: int) -> None:
        self._port, self._target = port, target
        self._routes: set[_Route] = set()
        self._is_dropping = False

    async def __aenter__(self) -> "Relay":
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for route in self._routes:
            route.task.cancel()

    def drop(self) -> None:
        self._is_dropping = True
        for route in self._routes:
            route.is_clear.clear()

    def heal(self, chance: random.Random, late_share: float = 0.5) -> None:
        """New connections work at once. Of the old, some deliver late what they hold, as TCP would
        on retransmitting, and some stay dead, as behind a firewall that has forgotten them."""
        self._is_dropping, loop = False, asyncio.get_running_loop()
        for route in self._routes:
            if chance.random() < late_share:
                loop.call_later(chance.uniform(0, RETRANSMIT_SECONDS), route.is_clear.set)
            else:
                loop.call_later(FORGET_SECONDS, route.task.cancel)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        route = _Route()
        self._routes.add(route)
        if not self._is_dropping:
            route.is_clear.set()
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            await route.is_clear.wait()
            answers, requests = await asyncio.open_connection("127.0.0.1", self._target)
            with contextlib.closing(requests):
                await asyncio.gather(_copy(reader, requests, route), _copy(answers, writer, route))
        self._routes.discard(route)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, route: _Route) -> None:
    with contextlib.suppress(OSError):
        while content := await reader.read(1 << 16):
            await route.is_clear.wait()
            writer.write(content)
            await writer.drain()
    await route.is_clear.wait()
    writer.close()
