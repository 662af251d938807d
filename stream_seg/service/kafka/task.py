"""The work on one input partition: fence, restore, and then read and commit side by side."""

import asyncio
import contextlib
import dataclasses
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial

from aiokafka import TopicPartition

from stream_seg.service.engine import on_engine
from stream_seg.service.kafka.clients import Connection
from stream_seg.service.kafka.cluster import Cluster
from stream_seg.service.kafka.commit import Committer, Pace
from stream_seg.service.kafka.failures import refusals
from stream_seg.service.kafka.fetch import Batch, Fetcher, Reader
from stream_seg.service.kafka.metadata import Topic
from stream_seg.service.kafka.restore import is_of_another_topic, read_state, restore
from stream_seg.service.monitoring.health import PartitionStatus
from stream_seg.service.monitoring.metrics import Metrics
from stream_seg.service.processing.channel import Environment, Source
from stream_seg.service.processing.checkpoint import Transaction
from stream_seg.service.processing.dead_letters import DeadLetter
from stream_seg.service.processing.partition import Partition
from stream_seg.service.processing.routing import Routes
from stream_seg.service.processing.watermark import Watermark, WatermarkTracker
from stream_seg.service.settings import Settings

TICK_SECONDS = 0.3
BACKLOG_RECORDS = 2000  # reading waits while more than this is uncommitted
TRANSACTION_TIMEOUT_MS = 30_000

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, slots=True)
class Context:
    """What a worker is given."""

    connection: Connection
    settings: Settings
    routes: Routes
    metrics: Metrics
    leaving: asyncio.Event


@dataclasses.dataclass(frozen=True, slots=True)
class Session:
    """What a worker's tasks share, for as long as its topics stay the same ones."""

    context: Context
    cluster: Cluster
    fetcher: Fetcher
    topics: dict[str, Topic]
    ending: asyncio.Event


async def run_task(session: Session, number: int, status: PartitionStatus) -> None:
    """Returns once the session is ending and all is saved. Call it again after an outage."""
    began, context = time.monotonic(), session.context
    source = TopicPartition(context.settings.input_topic, number)
    async with _taking(session, number) as (partition, committer):
        progress = committer.progress
        with (
            session.fetcher.reading(source, progress.topic_id, progress.resume) as reader,
            context.metrics.working_on(number, partition.channels),
        ):
            await Task(session, partition, reader, committer, status).run(began)


async def close_lost_partitions(session: Session) -> None:
    """If the input was recreated with fewer partitions, publishes the others' open stories."""
    settings, topics = session.context.settings, session.topics
    source = topics[settings.input_topic]
    for number in topics[settings.state_topic].partitions.keys() - source.partitions.keys():
        progress, _ = await read_state(session.cluster, session.fetcher, settings, topics, number)
        if progress and is_of_another_topic(progress, source):
            async with _taking(session, number) as (partition, committer):
                expired = Watermark((time.time() + 2 * settings.channel_expiry) * 1000)
                await on_engine(list, partition.process([], 0, watermark=expired))
                transaction = await on_engine(partition.take_transaction)
                transaction.group_offset = None
                seconds = await committer.commit(transaction)
                session.context.metrics.record_commit(transaction, seconds)


@contextlib.asynccontextmanager
async def _taking(session: Session, number: int) -> AsyncIterator[tuple[Partition, Committer]]:
    context, settings = session.context, session.context.settings
    patience = partial(session.cluster.probe.patience, time.monotonic())
    with refusals(on_topics="Read"):
        # Starting the producer fences the last task, and settles any transaction that it left.
        async with session.cluster.producer(
            transactional_id=settings.transactional_id(number),
            transaction_timeout_ms=TRANSACTION_TIMEOUT_MS,
            retry_backoff_ms=10,
        ) as producer:
            progress, saved = await restore(
                session.cluster, session.fetcher, settings, session.topics, number
            )
            partitions = len(session.topics[settings.input_topic].partitions)
            shared = Environment(
                Source(number, partitions, progress.generation), settings, context.routes
            )
            partition = Partition(
                shared, progress.resume, progress.done, context.metrics.record_scores
            )
            await on_engine(partition.store.restore, saved)
            del saved
            yield partition, Committer(producer, settings, number, progress, patience)


class Task:
    """Only the engine's thread changes `partition`."""

    def __init__(
        self,
        session: Session,
        partition: Partition,
        reader: Reader,
        committer: Committer,
        status: PartitionStatus,
    ) -> None:
        self._partition, self._reader, self._committer = partition, reader, committer
        self._checkpoint, self._status = partition.checkpoint, status
        context = session.context
        self._ending, self._metrics = session.ending, context.metrics
        self._probe = session.cluster.probe
        max_delay = context.routes.default.tuning.max_delay or math.inf
        self._watermarks = WatermarkTracker(min(context.settings.silence_timeout, max_delay))
        self._pace = Pace(len(session.topics[context.settings.input_topic].partitions))
        self._ticked_at, self._is_flowing, self._is_behind = 0.0, False, False
        status.note_restore(committer.progress.done)
        self._commit_due, self._taken, self._slow_work = (asyncio.Event() for _ in range(3))

    async def run(self, began: float) -> None:
        async with asyncio.TaskGroup() as tasks:
            work = [tasks.create_task(job) for job in (self._read(began), self._work_slowly())]
            tasks.create_task(self._commit())
            await self._ending.wait()
            for task in work:
                task.cancel()
            self._commit_due.set()

    async def _read(self, began: float) -> None:
        restored_at = self._checkpoint.done
        while self._checkpoint.position < restored_at:
            await self._process(await self._reader.read())
        seconds = time.monotonic() - began
        self._metrics.restore_seconds.observe(seconds)
        details = {"partition": self._partition.number, "channels": len(self._partition.channels)}
        log.info("restored a partition", extra=details | {"seconds": round(seconds, 3)})
        while True:
            await self._process(await self._reader.read())

    async def _process(self, batch: Batch) -> None:
        """In turns, between which other partitions have the engine and commits are taken."""
        self._is_flowing, self._is_behind = bool(batch.records), batch.is_behind
        self._note_lag(batch)
        turns = self._turns(batch, self._tick(batch))
        while await self._take_turn(lambda: next(turns, True) is None):
            pass
        if self._partition.has_slow_work:
            self._slow_work.set()

    async def _work_slowly(self) -> None:
        """Beside the reading, so that a slow model's channels hold up no others."""
        while True:
            await self._slow_work.wait()
            self._slow_work.clear()
            while await self._take_turn(self._partition.work_slowly):
                pass

    async def _take_turn(self, turn: Callable[[], bool]) -> bool:
        """Returns what `turn` does: whether there is more to do."""
        has_more, processed, is_due, backlog = await on_engine(self._turn, turn)
        self._status.note_turn(processed, self._committer.seconds_busy, backlog > 0)
        if is_due:
            self._commit_due.set()
            if backlog > BACKLOG_RECORDS:
                self._taken.clear()
                self._pace.hurry()
                await self._taken.wait()
        return has_more

    def _note_lag(self, batch: Batch) -> None:
        reader, oldest = self._reader, math.inf
        if batch.records:
            oldest = batch.records[0].timestamp / 1000
            self._status.last_timestamp = batch.records[-1].timestamp / 1000
        self._status.note_end(reader.end, reader.end_asked, batch.position, oldest)

    def _tick(self, batch: Batch) -> Watermark | None:
        """The partition's time once the batch has been processed, if that moves it."""
        reader = self._reader
        if 0 <= reader.end_asked - self._ticked_at < TICK_SECONDS:
            return None
        self._ticked_at = reader.end_asked
        if self._probe.is_disturbed():  # the log may stand still though producers are sending
            return None
        return self._watermarks.advance(reader.end_asked, time.time(), reader.end, batch.position)

    def _turns(self, batch: Batch, watermark: Watermark | None) -> Iterator[None]:
        missing = batch.missing and self._reported(batch.missing)
        yield from self._partition.process(
            batch.records, batch.position, batch.is_behind, watermark, missing
        )

    def _reported(self, letter: DeadLetter) -> DeadLetter:
        if letter.rejection.reason != "lost":
            return letter
        log.error(
            "messages were deleted before they were read; going on from the oldest that is left. "
            "Raise the input topic's retention",
            extra={"partition": self._partition.number, "detail": str(letter.rejection)},
        )
        # Replayed offsets get no dead letter, so this one takes the first that is new.
        return dataclasses.replace(letter, offset=max(letter.offset, self._checkpoint.done))

    def _turn(self, turn: Callable[[], bool]) -> tuple[bool, int, bool, int]:
        began, checkpoint = time.perf_counter(), self._checkpoint
        has_more = turn()
        self._metrics.record_turn(checkpoint.counts, time.perf_counter() - began)
        is_due = checkpoint.is_due(self._is_flowing)
        return has_more, checkpoint.processed, is_due, checkpoint.backlog()

    async def _commit(self) -> None:
        while not self._ending.is_set():
            await self._commit_due.wait()
            await self._pace.wait()
            self._commit_due.clear()
            transaction = await on_engine(self._take_if_due)
            self._taken.set()
            if transaction:
                self._pace.note_commit(self._is_behind)
                await self._write(transaction)
        while True:
            transaction = await on_engine(self._partition.take_transaction, True)
            await self._write(transaction)
            if not transaction.states:
                return

    def _take_if_due(self) -> Transaction | None:
        is_due = self._checkpoint.is_due(self._is_flowing)
        return self._partition.take_transaction() if is_due else None

    async def _write(self, transaction: Transaction) -> None:
        self._metrics.record_commit(transaction, await self._committer.commit(transaction))
        self._status.note_commit(transaction.done, transaction.processed)
