"""The worker's own connections to the brokers, and the probe that tells when one hangs.

A frozen broker, or a network that drops packets, closes no connection. A client finds each dead
one only by a timeout of its own, and these add up. So the probe says when the trouble is over, and
whatever was connected before then is replaced at once.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from typing import Any

from aiokafka import errors

from stream_seg.service.kafka.clients import OUTAGES, PATIENCE_SECONDS, Connection
from stream_seg.service.kafka.metadata import Address, MetadataRequest

PROBE_SECONDS = 1.0  # between pings; a broker that has not answered by the next one hangs
GRACE_SECONDS = 3.0  # for a client that has been through a hang to show that it still works
DISTURBED_SECONDS = 3.0  # longer than the gap that a watermark takes for an outage

log = logging.getLogger(__name__)


class Link:
    """A connection to one broker, which is opened when needed and closed by any failure."""

    def __init__(self, connection: Connection, address: Address) -> None:
        self._connection, self._address = connection, address
        self._socket: Any = None
        self._opening = asyncio.Lock()

    async def ask(self, request: Any) -> Any:
        """The request must be safe to repeat."""
        if self._socket and self._socket.connected():
            # A broker hangs up on a connection whose token has expired.
            with contextlib.suppress(errors.KafkaConnectionError):
                return await self._send(request)
        async with self._opening:
            if not (self._socket and self._socket.connected()):
                self._socket = await self._connection.open(self._address)
        return await self._send(request)

    async def _send(self, request: Any) -> Any:
        with contextlib.ExitStack() as unless_answered:
            unless_answered.callback(self._socket.close)
            response = await self._socket.send(request)
            unless_answered.pop_all()
        return response

    def close(self) -> None:
        if self._socket:
            self._socket.close()


class Listeners:
    """Functions to call when something has happened."""

    def __init__(self) -> None:
        self._functions: list[Callable[[], object]] = []

    @contextlib.contextmanager
    def including(self, function: Callable[[], object]) -> Iterator[None]:
        self._functions.append(function)
        try:
            yield
        finally:
            self._functions.remove(function)

    def call(self) -> None:
        for function in self._functions:
            function()


class Probe:
    """Pings every broker that `brokers` gives, for as long as `run` runs.

    Attributes:
        silent: The brokers that hang, or refuse connections.
        recovered_at: When the last broker that hung answered again, or was dropped by the cluster.
    """

    def __init__(self, connection: Connection, brokers: Callable[[], Collection[Address]]) -> None:
        self._connection, self._brokers = connection, brokers
        self.silent: set[Address] = set()
        self.recovered_at = self._disturbed_at = -math.inf
        self._hung: set[Address] = set()
        self._on_hang, self._on_recovery = Listeners(), Listeners()
        self._idle: dict[Address, Link] = {}

    def is_disturbed(self) -> bool:
        """A broker has stopped answering. Until it is dropped, it holds up all producers.

        That takes seconds, unless half are down: then no quorum may be left to drop them.
        """
        count = len(self._brokers())
        is_recent = time.monotonic() - self._disturbed_at < DISTURBED_SECONDS
        return count > 1 and (is_recent or 2 * len(self.silent) >= count)

    async def renewing(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs an endless job, and starts it afresh at each recovery."""
        while True:
            async with asyncio.TaskGroup() as tasks:
                task = tasks.create_task(job())
                with self._on_recovery.including(task.cancel):
                    await asyncio.wait([task])

    @contextlib.asynccontextmanager
    async def patience(self, started: float) -> AsyncIterator[None]:
        """A deadline for a client that dates from the monotonic time `started`.

        After a recovery its connections may be dead, so it gets little time while no broker hangs.
        """
        now = asyncio.get_running_loop().time
        limit = now() + PATIENCE_SECONDS
        async with asyncio.timeout_at(limit) as deadline:

            def adjust() -> None:
                is_suspect = self.recovered_at > started and not self._hung
                if not deadline.expired():
                    deadline.reschedule(min(limit, now() + GRACE_SECONDS) if is_suspect else limit)

            adjust()
            with self._on_recovery.including(adjust), self._on_hang.including(adjust):
                yield

    async def run(self) -> None:
        """No ping waits for the last, so the first moment at which a broker answers is seen."""
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    pings = {a: tasks.create_task(self._ping(a)) for a in self._brokers()}
                    await asyncio.sleep(PROBE_SECONDS)
                    for address, ping in pings.items():
                        if not ping.done():
                            self._note_silence(address, is_hung=True)
                    self.forget_dropped()
        finally:
            for link in self._idle.values():
                link.close()

    def forget_dropped(self) -> None:
        for address in (self.silent | self._idle.keys()).difference(self._brokers()):
            if link := self._idle.pop(address, None):
                link.close()
            self._end_silence(address)

    async def _ping(self, address: Address) -> None:
        link = self._idle.pop(address, None) or Link(self._connection, address)
        asked = time.monotonic()
        try:
            await link.ask(MetadataRequest([]))
        except OUTAGES:
            if time.monotonic() - asked < PROBE_SECONDS:  # or else a later ping knows better
                self._note_silence(address, is_hung=False)
            return
        if self._idle.setdefault(address, link) is not link:
            link.close()
        if time.monotonic() - asked < PROBE_SECONDS:
            self._end_silence(address)

    def _note_silence(self, address: Address, is_hung: bool) -> None:
        if address not in self._brokers():
            return
        if address not in self.silent:
            self.silent.add(address)
            self._disturbed_at = time.monotonic()
        if is_hung:
            self._hung.add(address)
            self._on_hang.call()

    def _end_silence(self, address: Address) -> None:
        self.silent.discard(address)
        if address in self._hung:
            self._hung.remove(address)
            if not self._hung:
                log.info("a broker hung, so the connections are being replaced")
                self.recovered_at = time.monotonic()
                self._on_recovery.call()
