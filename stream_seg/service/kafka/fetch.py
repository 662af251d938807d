"""Reads all of a worker's partitions, with one request at a time to each broker that leads any.

aiokafka's consumer is not used for this. It lets the broker create the topics that it reads, it
cannot get past a bad header, and it does not say how new its end offsets are. Here each answer
brings them for every partition, so telling silence from a backlog needs no request of its own.
"""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from aiokafka import TopicPartition, errors
from aiokafka.protocol.fetch import FetchRequest

from stream_seg.service.kafka.batches import Fetched, Record
from stream_seg.service.kafka.clients import OUTAGES
from stream_seg.service.kafka.cluster import Cluster
from stream_seg.service.kafka.failures import not_allowed
from stream_seg.service.kafka.links import Link
from stream_seg.service.kafka.metadata import Address
from stream_seg.service.processing.dead_letters import DeadLetter, RejectedError
from stream_seg.service.settings import RefusalError

WAIT_SECONDS = 0.2  # how long a broker holds a fetch for which it has nothing
REST_SECONDS = 0.025  # a fetch costs as much as a hundred messages, so let some gather
IDLE_SECONDS = 0.5  # a reader with nothing to read is still told the end this often
PARTITION_BYTES, FETCH_BYTES = 1024 * 1024, 16 * 1024 * 1024
FETCHES_AHEAD = 2
# In a backlog, the more of a channel's messages a batch holds, the less each one costs.
BATCH_RECORDS, BATCH_BYTES = 20_000, 1_500_000
_READ_COMMITTED = 1

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Batch:
    position: int  # the offset after it, which counts transaction markers
    records: list[Record] = field(default_factory=list)
    missing: DeadLetter | None = None  # for offsets after `records` that could not be had
    is_behind: bool = False  # more can be read at once


class Reader:
    """One partition. The log was at least `end` long at the time `end_asked`."""

    def __init__(self, cluster: Cluster, source: TopicPartition, topic_id: str, at: int) -> None:
        self.source, self.position = source, at
        self.end, self.end_asked = at, 0.0
        self.is_paused = False  # it has been left out of the fetches, for want of room
        self._cluster, self._topic_id = cluster, topic_id
        self._stable_end = at  # where open transactions begin
        self._fetched: deque[Fetched] = deque()
        self._error: type[Exception] | None = None
        self._damaged_at = -1
        self._answered, self._woken_at = asyncio.Event(), 0.0

    @property
    def leader(self) -> Address | None:
        """None too if the name now belongs to another topic, where our offsets mean nothing."""
        return self._cluster.metadata.leader(*self.source) if self._is_same_topic() else None

    @property
    def fetch_offset(self) -> int:
        return self._fetched[-1].next_offset if self._fetched else self.position

    def has_room(self) -> bool:
        return len(self._fetched) < FETCHES_AHEAD and not self._error

    def is_behind(self) -> bool:
        return self.fetch_offset < self._stable_end

    def accept(self, answer: tuple[Any, ...], offset: int, asked: float) -> None:
        """Takes the broker's answer to a fetch from `offset` that was sent at the time `asked`."""
        _, code, end, stable_end, _, aborted, *_, data = answer
        if offset != self.fetch_offset or (code and errors.for_code(code).retriable):
            return
        if code:
            self._error = errors.for_code(code)
        else:
            self.end, self.end_asked, self._stable_end = end, asked, stable_end
            if data:
                self._fetched.append(Fetched(data, aborted or (), offset))
        if code or data or not 0 <= asked - self._woken_at < IDLE_SECONDS - WAIT_SECONDS:
            self._woken_at = asked
            self._answered.set()

    async def read(self) -> Batch:
        """Waits for the broker's next answer, which may hold nothing, for as long as it takes."""
        if not (self._fetched or self._error):
            self._answered.clear()
            await self._answered.wait()
        batch = Batch(self.position)
        if self._fetched:
            self._unpack(batch)
        elif self._error:
            batch.missing = await self._recover(self._error)
            self._error = None
        batch.position, batch.is_behind = self.position, self.position < self._stable_end
        return batch

    def _unpack(self, batch: Batch) -> None:
        size = 0
        while self._fetched and size < BATCH_BYTES and len(batch.records) < BATCH_RECORDS:
            fetched = self._fetched[0]
            if not fetched.batches:
                self.position = self._fetched.popleft().next_offset
                continue
            packed = fetched.batches.popleft()
            try:
                records = fetched.records(packed)
            except errors.CorruptRecordException as error:
                batch.missing = self._skip(packed.next_offset, error)
                return
            if records and records[0].offset < self.position:  # a fetch gives whole batches
                records = [record for record in records if record.offset >= self.position]
            batch.records += records
            size += sum([len(record.value or b"") for record in records])
            self.position = max(self.position, packed.next_offset)

    def _skip(self, end: int, error: Exception) -> DeadLetter | None:
        """The damage may have been done on the way, so the batch is fetched once more first."""
        first = self.position
        self._fetched.clear()
        if self._damaged_at != first:
            self._damaged_at = first
            return None
        self.position = max(end, first + 1)
        detail = f"offsets {first} to {self.position - 1} are damaged: {error.args[0]}"
        return DeadLetter(RejectedError("unreadable", detail), first)

    async def _recover(self, error: type[Exception]) -> DeadLetter | None:
        source, position = self.source, self.position
        if error is errors.TopicAuthorizationFailedError:
            raise not_allowed("Read", f"the topic {source.topic!r}")
        if error is not errors.OffsetOutOfRangeError:
            raise error(source.topic)
        self.position = await check_offset(self._cluster, source, self._topic_id, position)
        if self.position == position:
            return None
        detail = f"offsets {position} to {self.position - 1} had been deleted"
        return DeadLetter(RejectedError("lost", detail), position)

    def _is_same_topic(self) -> bool:
        topic = self._cluster.metadata.topics.get(self.source.topic)
        return topic is not None and topic.id == self._topic_id


async def check_offset(cluster: Cluster, source: TopicPartition, topic_id: str, offset: int) -> int:
    """Returns `offset`, or the log's first if that is later. Refuses one past the log's end."""
    first, end = await cluster.first_offset(source), await cluster.end_offset(source)
    topic = (await cluster.refresh()).topics.get(source.topic)
    if not topic or topic.id != topic_id:
        raise errors.UnknownTopicOrPartitionError(f"{source.topic} has been deleted")
    if offset > end:
        raise RefusalError(
            f"this group has read {source.topic!r} partition {source.partition} to offset "
            f"{offset}, which is past its end: the topic was recreated or truncated. Give a new "
            "--group, with a new state topic, to read it from the start"
        )
    return max(offset, first)


class Fetcher:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._readers: list[Reader] = []
        self._changed = asyncio.Event()

    @contextlib.contextmanager
    def reading(self, source: TopicPartition, topic_id: str, offset: int) -> Iterator[Reader]:
        """A partition may have one reader at a time."""
        reader = Reader(self._cluster, source, topic_id, offset)
        self._readers.append(reader)
        self._changed.set()
        try:
            yield reader
        finally:
            self._readers.remove(reader)
            self._changed.set()

    async def run(self) -> None:
        """A broker that stops leading is left at once, even with a request hanging."""
        loops: dict[Address, asyncio.Task[None]] = {}
        with self._cluster.on_change.including(self._changed.set):
            async with asyncio.TaskGroup() as tasks:
                while True:
                    self._changed.clear()
                    leaders = {leader for reader in self._readers if (leader := reader.leader)}
                    for leader in loops.keys() - leaders:
                        loops.pop(leader).cancel()
                    for leader in leaders - loops.keys():
                        loops[leader] = tasks.create_task(self._follow(leader))
                    await self._changed.wait()

    async def _follow(self, leader: Address) -> None:
        with contextlib.closing(Link(self._cluster.connection, leader)) as link:
            while True:
                try:
                    rest = await self._fetch(link, leader)
                except OUTAGES as error:
                    log.debug("a fetch failed", exc_info=error)  # if it lasts, readiness says so
                    rest = WAIT_SECONDS
                await asyncio.sleep(rest)

    async def _fetch(self, link: Link, leader: Address) -> float:
        """Returns how long to rest before the next."""
        if not self._cluster.is_fresh():  # a topic might have been replaced meanwhile
            return WAIT_SECONDS
        led = [reader for reader in self._readers if reader.leader == leader]
        asking = {r.source: (r, r.fetch_offset) for r in led if r.has_room()}
        was_paused = any(reader.is_paused for reader, _ in asking.values())
        if was_paused:
            await self._check_topics()
        for reader in led:
            reader.is_paused = reader.source not in asking
        if was_paused or not asking:
            return 0 if was_paused else REST_SECONDS
        topics: dict[str, list[tuple[int, int, int]]] = {}
        for (topic, partition), (_, offset) in asking.items():
            topics.setdefault(topic, []).append((partition, offset, PARTITION_BYTES))
        wait = WAIT_SECONDS if len(asking) == len(led) else REST_SECONDS  # for those left out
        request = FetchRequest(int(wait * 1000), 1, FETCH_BYTES, _READ_COMMITTED, [*topics.items()])
        asked, codes = time.time(), set[int]()
        for topic, answers in (await link.ask(request)).topics:
            for answer in answers:
                reader, offset = asking[topic, answer[0]]
                reader.accept(answer, offset, asked)
                codes.add(answer[1])
        if errors.UnknownTopicOrPartitionError.errno in codes:
            await self._check_topics()
        # The broker fills its answer in the order asked, so the first partition takes turns.
        self._readers[:] = self._readers[1:] + self._readers[:1]
        is_behind = any(reader.is_behind() for reader, _ in asking.values())
        return 0 if is_behind and not any(codes) else REST_SECONDS

    async def _check_topics(self) -> None:
        """A fetch goes by name, so the next could read a new topic at the old one's offset."""
        with contextlib.suppress(RefusalError):  # if it lasts, readiness says so
            await self._cluster.refresh()
