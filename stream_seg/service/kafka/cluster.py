"""One view of the cluster for a whole worker, refreshed every second from a broker that answers.

An aiokafka client refreshes its own view from a random broker, and waits out a hung one. So the
worker's reads follow this view instead, and its producers are given it.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any

from aiokafka import TopicPartition, errors
from aiokafka.protocol.offset import OffsetRequest

from stream_seg.service.kafka.clients import OUTAGES, Connection
from stream_seg.service.kafka.links import Link, Listeners, Probe
from stream_seg.service.kafka.metadata import Address, Metadata, MetadataRequest

REFRESH_SECONDS = 1.0
STALE_SECONDS = 5.0
_A_DAY_MS = 86_400_000
_EARLIEST, _LATEST, _READ_UNCOMMITTED = -2, -1, 0


class Cluster:
    def __init__(self, connection: Connection, topics: Sequence[str]) -> None:
        self.connection, self._topics = connection, topics
        self.metadata = Metadata()
        self.on_change = Listeners()
        self.probe = Probe(connection, lambda: self.metadata.brokers.values())
        self._refreshed_at = -math.inf
        self._unasked: list[Address] = []
        self._links: dict[Address, Link] = {}

    def is_fresh(self) -> bool:
        return time.monotonic() - self._refreshed_at < STALE_SECONDS

    async def refresh(self) -> Metadata:
        """Raises if no broker answers."""
        metadata = await self._ask_one() or await self.connection.metadata(self._topics)
        if not metadata.is_older_than(self.metadata):
            self._refreshed_at = time.monotonic()
            if metadata != self.metadata:
                self._adopt(metadata)
        return self.metadata

    @contextlib.asynccontextmanager
    async def producer(self, **options: Any) -> AsyncIterator[Any]:
        """A producer that is told of every change, so that it need not ask for any topic."""
        async with contextlib.AsyncExitStack() as stack:
            async with self.probe.patience(time.monotonic()):
                producer = await stack.enter_async_context(
                    self.connection.producer(metadata_max_age_ms=_A_DAY_MS, **options)
                )

            def tell() -> None:
                producer.client.cluster.update_metadata(self.metadata.for_aiokafka())

            tell()
            with self.on_change.including(tell):
                yield producer

    async def first_offset(self, source: TopicPartition) -> int:
        return await self._offset(source, _EARLIEST)

    async def end_offset(self, source: TopicPartition) -> int:
        """It counts open transactions, where the end that read_committed is told stops short."""
        return await self._offset(source, _LATEST)

    def close(self) -> None:
        """A link opens again if it is needed."""
        for link in self._links.values():
            link.close()

    async def _ask_one(self) -> Metadata | None:
        """Each broker in its turn, as one that is cut off from the rest answers with old news."""
        brokers = set(self.metadata.brokers.values()) - self.probe.silent
        self._unasked = [address for address in self._unasked if address in brokers] or [*brokers]
        if not self._unasked:
            return None
        address = self._unasked.pop()
        try:
            async with asyncio.timeout(REFRESH_SECONDS):
                response = await self._link(address).ask(MetadataRequest(self._topics))
        except OUTAGES:
            return None
        return Metadata.from_response(response) if response.brokers else None

    def _adopt(self, metadata: Metadata) -> None:
        self.metadata = metadata
        self.connection.remember(metadata)
        for address in self._links.keys() - metadata.brokers.values():
            self._links.pop(address).close()
        self.on_change.call()
        self.probe.forget_dropped()

    async def _offset(self, source: TopicPartition, which: int) -> int:
        if not (leader := self.metadata.leader(*source)):
            raise errors.LeaderNotAvailableError(f"{source.topic}, partition {source.partition}")
        wanted = [(source.topic, [(source.partition, which)])]
        response = await self._link(leader).ask(OffsetRequest(-1, _READ_UNCOMMITTED, wanted))
        [(_, [(_, code, _, offset)])] = response.topics
        if code:
            raise errors.for_code(code)(source.topic)
        return int(offset)

    def _link(self, address: Address) -> Link:
        return self._links.setdefault(address, Link(self.connection, address))
