"""Finds where a partition's last task left off: its progress, and its channels' saved state."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from aiokafka import TopicPartition, errors

from stream_seg.errors import InputError
from stream_seg.service.kafka.clients import PATIENCE_SECONDS, REQUEST_SECONDS
from stream_seg.service.kafka.cluster import Cluster
from stream_seg.service.kafka.fetch import Fetcher, check_offset
from stream_seg.service.kafka.metadata import Topic
from stream_seg.service.processing import state
from stream_seg.service.settings import RefusalError, Settings

log = logging.getLogger(__name__)


async def restore(
    cluster: Cluster, fetcher: Fetcher, settings: Settings, topics: dict[str, Topic], partition: int
) -> tuple[state.Progress, dict[bytes, bytes]]:
    """The progress, and each channel's record by name. Call it after fencing the last task."""
    source = TopicPartition(settings.input_topic, partition)
    topic = topics[source.topic]
    progress, channels = await read_state(cluster, fetcher, settings, topics, partition)
    if progress is None:
        first = await _first_offset(cluster, settings.group, source)
        progress = state.Progress(settings.group, source.topic, first, first)
    elif is_of_another_topic(progress, topic):
        log.warning(
            "the input topic has been recreated; reading the new one from its start",
            extra={"partition": partition, "unsaved_offsets": progress.done - progress.resume},
        )
        progress = state.Progress(
            settings.group, source.topic, 0, 0, generation=progress.generation + 1
        )
    if partition in topic.partitions:
        await check_offset(cluster, source, topic.id, progress.done)
    return msgspec.structs.replace(progress, topic_id=topic.id), channels


def is_of_another_topic(progress: state.Progress, topic: Topic) -> bool:
    return bool(progress.topic_id and topic.id and progress.topic_id != topic.id)


async def read_state(
    cluster: Cluster, fetcher: Fetcher, settings: Settings, topics: dict[str, Topic], partition: int
) -> tuple[state.Progress | None, dict[bytes, bytes]]:
    source = TopicPartition(settings.state_topic, partition)
    await cluster.refresh()  # a former leader would give an end that is too early
    table: dict[bytes | None, bytes | None] = {}
    first, end = await cluster.first_offset(source), await cluster.end_offset(source)
    with fetcher.reading(source, topics[source.topic].id, first) as reader:
        if first == end:
            await reader.read()  # or a missing right to Read would show only at the first failover
        while reader.position < end:
            batch = await reader.read()
            if batch.missing:
                raise RefusalError(
                    f"the topic {source.topic!r} cannot be read: {batch.missing.rejection}. Give "
                    "a new --state-topic to start stories afresh"
                )
            table.update((record.key, record.value) for record in batch.records)
    return split_table(table, settings)


def split_table(
    table: dict[bytes | None, bytes | None], settings: Settings
) -> tuple[state.Progress | None, dict[bytes, bytes]]:
    if not table:
        return None, {}
    remedy = "Give this group a --state-topic of its own"
    try:
        progress = state.decode(table.get(state.PROGRESS_KEY) or b"", state.Progress)
    except InputError:
        raise RefusalError(
            f"the topic {settings.state_topic!r} is damaged or holds something else. {remedy}"
        ) from None
    if (progress.group, progress.topic) != (settings.group, settings.input_topic):
        raise RefusalError(
            f"the topic {settings.state_topic!r} holds the state of group {progress.group!r} on "
            f"{progress.topic!r}. {remedy}"
        )
    return progress, {
        key.removeprefix(state.CHANNEL_PREFIX): value
        for key, value in table.items()
        if key and key.startswith(state.CHANNEL_PREFIX) and value is not None
    }


async def _first_offset(cluster: Cluster, group: str, source: TopicPartition) -> int:
    """Where to start with no state. To read again what the group has read would double events."""
    async with cluster.connection.admin(REQUEST_SECONDS) as admin:
        offsets = await admin.list_consumer_group_offsets(group, partitions=[source])
    if source not in offsets:  # aiokafka drops the error
        raise errors.KafkaError("the group's coordinator gave no offsets")
    if offsets[source].offset < 0:
        return await cluster.first_offset(source)
    log.warning(
        "the group has an offset but no state; stories start afresh from that offset",
        extra={"partition": source.partition, "offset": offsets[source].offset},
    )
    return int(offsets[source].offset)


async def read_to(consumer: Any, source: TopicPartition, end: int) -> AsyncIterator[list[Any]]:
    """A consumer's records up to `end`. Raises TimeoutError if it stops getting further."""
    async with asyncio.timeout(PATIENCE_SECONDS) as deadline:
        position = None
        while (reached := await consumer.position(source)) < end:
            if reached != position:
                position = reached
                deadline.reschedule(asyncio.get_running_loop().time() + PATIENCE_SECONDS)
            yield (await consumer.getmany(source, timeout_ms=20)).get(source, [])
