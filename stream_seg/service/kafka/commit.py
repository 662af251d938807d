"""Writes one partition's transactions. A commit has these steps:

1. Begin a transaction, with the producer whose start fenced the partition's last task.
2. Send the events, stories, dead letters, claims and channel states, and last the progress.
3. Add the group's offset, if it is due. Lag tools read it; a restore reads the progress.
4. Wait until the brokers have accepted every record. aiokafka would commit without a failed one.
5. Commit. Readers with read_committed now see all of it.

If any step fails, the task ends and forgets what it held. The next task's producer completes or
aborts whatever this one left, and the state topic then says which it was.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
from aiokafka import TopicPartition, errors

from stream_seg.service.kafka.claims import CLAIMED, claim_key
from stream_seg.service.kafka.clients import REQUEST_SECONDS
from stream_seg.service.kafka.failures import refusals
from stream_seg.service.processing import state
from stream_seg.service.processing.checkpoint import Transaction
from stream_seg.service.settings import Settings

COMMITS_A_SECOND, BURST_COMMITS = 20, 5  # the first is shared among the input's partitions
LONGEST_WAIT_SECONDS = 0.2


class _Record(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    partition: int | None = None  # by default the key's
    headers: list[tuple[str, bytes]] | None = None


class Committer:
    """`progress` is what the partition was restored from, and follows each commit.

    `patience` gives the deadline for one.
    """

    def __init__(
        self,
        producer: Any,
        settings: Settings,
        partition: int,
        progress: state.Progress,
        patience: Callable[[], contextlib.AbstractAsyncContextManager[None]],
    ) -> None:
        self._producer, self._settings, self._partition = producer, settings, partition
        self.progress, self._patience = progress, patience
        self._began: float | None = None
        self._may_have_repeated = False

    @property
    def seconds_busy(self) -> float:
        """For how long the present commit has been going on."""
        return 0.0 if self._began is None else time.monotonic() - self._began

    async def commit(self, transaction: Transaction) -> float:
        """Returns the seconds that it took."""
        progress = msgspec.structs.replace(
            self.progress, resume=transaction.resume, done=transaction.done
        )
        if self._may_have_repeated:
            # The first request to commit may still be on its way, and would commit part of this
            # transaction (KAFKA-17754). A new producer has a new epoch, which fences it.
            raise errors.KafkaError("the last commit was slow, so a new producer is needed")
        records = list(self._records(transaction, progress))
        self._began = time.monotonic()
        with refusals(on_topics="Write"):
            try:
                async with self._patience():
                    await self._write(records, transaction.group_offset)
            except (AssertionError, errors.IllegalOperation) as error:
                # How aiokafka reports that its background task has met an error.
                raise errors.KafkaError("the producer has failed or been fenced") from error
        seconds, self._began, self.progress = self.seconds_busy, None, progress
        return seconds

    async def _write(self, records: list[_Record], group_offset: int | None) -> None:
        producer, settings = self._producer, self._settings
        await producer.begin_transaction()  # 1
        sent = [await self._send(record) for record in records]  # 2
        if group_offset is not None:  # 3
            offsets = {TopicPartition(settings.input_topic, self._partition): group_offset}
            await producer.send_offsets_to_transaction(offsets, settings.group)
        await all_accepted(sent)  # 4
        asked = time.monotonic()
        await producer.commit_transaction()  # 5
        self._may_have_repeated = time.monotonic() - asked >= REQUEST_SECONDS

    async def _send(self, record: _Record) -> Any:
        # The producer would ask for a topic that it does not know, and so have it created.
        if self._producer.client.cluster.partitions_for_topic(record.topic) is None:
            raise errors.UnknownTopicOrPartitionError(record.topic)
        return await self._producer.send(**record._asdict())

    def _records(self, transaction: Transaction, progress: state.Progress) -> Iterator[_Record]:
        settings, partition = self._settings, self._partition
        for event in transaction.events:
            yield _Record(settings.output_topic, event.channel.key, event.value)
        for story in transaction.stories:
            yield _Record(settings.stories_topic, story.channel.key, story.value)
        for letter in transaction.dead_letters:
            key, value, headers = letter.record(settings.input_topic, partition)
            yield _Record(settings.dead_letter_topic, key, value, headers=headers)
        for key, claimed in transaction.claims.items():
            claim = CLAIMED if claimed else None
            yield _Record(settings.claims_topic, claim_key(key, partition), claim, 0)
        for key, saved in transaction.states.items():
            yield _Record(settings.state_topic, state.CHANNEL_PREFIX + key, saved, partition)
        yield _Record(settings.state_topic, state.PROGRESS_KEY, state.encode(progress), partition)


class Pace:
    """Spaces out one partition's commits once they come thick and fast.

    A commit costs as much as two hundred messages. A quiet partition's never wait, while a busy
    one gathers a fraction of a second's output in each.
    """

    def __init__(self, partitions: int) -> None:
        self._interval = min(partitions / COMMITS_A_SECOND, LONGEST_WAIT_SECONDS)
        self._free_at = -math.inf
        self._hurried = asyncio.Event()

    async def wait(self) -> None:
        if (seconds := self._free_at - time.monotonic()) > 0:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._hurried.wait()
        self._hurried.clear()

    def hurry(self) -> None:
        """Ends the wait for the next commit."""
        self._hurried.set()

    def note_commit(self, is_behind: bool) -> None:
        now, interval = time.monotonic(), LONGEST_WAIT_SECONDS if is_behind else self._interval
        self._free_at = min(max(self._free_at, now - BURST_COMMITS * interval), now) + interval


async def all_accepted(sent: list[Any]) -> None:
    """Waits for every send. A missing right is raised before the failures that it causes."""
    outcomes = await asyncio.gather(*sent, return_exceptions=True)
    if failures := [outcome for outcome in outcomes if isinstance(outcome, Exception)]:
        raise max(
            failures, key=lambda error: isinstance(error, errors.TopicAuthorizationFailedError)
        )
