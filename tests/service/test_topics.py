"""Topics that are deleted, replaced or wrongly set up, on a real broker that auto-creates them."""

import asyncio
import contextlib
import dataclasses
import json

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from stream_seg.service.kafka.cluster import Cluster
from stream_seg.service.kafka.fetch import FETCHES_AHEAD, Fetcher
from stream_seg.service.kafka.topics import ensure_topic, find_topic, prepare_topics
from stream_seg.service.kafka.watch import watch
from stream_seg.service.settings import RefusalError, Settings
from tests.harness.rig import fresh_settings, until
from tests.service.support import LINES, decided, send, working


async def config_of(broker, topic):
    async with broker.connection.admin() as admin:
        [found] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
    return {name: value for name, value, *_ in found.resources[0][4]}


async def words(broker, settings, channel="a"):
    return [e["word"] for e in await broker.events(settings) if e["channel"] == channel]


async def run(broker, settings):
    async with working(broker, settings) as metric:
        await broker.catch_up(settings)
    return metric


async def delete(broker, topic):
    async def is_gone():
        return not await find_topic(broker.connection, topic)

    async with broker.connection.admin() as admin:
        await admin.delete_topics([topic])
    await until(is_gone, "the topic to go")


async def test_a_recreated_input_is_read_from_its_start_though_it_is_longer(broker, caplog):
    settings = fresh_settings(partitions=1)
    await send(broker, settings, b"a", LINES[:50])
    await run(broker, settings)
    await delete(broker, settings.input_topic)
    await send(broker, settings, b"a", LINES[50:])
    metric = await run(broker, settings)
    assert metric("messages_total", kind="final") == len(LINES) - 50
    assert await words(broker, settings) == decided()
    assert "the input topic has been recreated" in caplog.text
    assert len({event["id"] for event in await broker.events(settings)}) == len(decided())


async def test_an_input_replaced_under_a_worker_loses_and_doubles_nothing(broker):
    settings = fresh_settings(partitions=1)
    await send(broker, settings, b"a", LINES[:50])
    async with working(broker, settings):
        await broker.catch_up(settings)
        await delete(broker, settings.input_topic)
        await send(broker, settings, b"a", LINES[50:])
        await broker.catch_up(settings)
    assert await words(broker, settings) == decided()


async def test_a_reader_that_was_full_does_not_go_on_in_a_replaced_topic(broker):
    settings = fresh_settings(partitions=1)
    topic = settings.input_topic
    await send(broker, settings, b"a", [b"old"])
    with contextlib.closing(Cluster(broker.connection, [topic])) as cluster:
        fetcher, topic_id = Fetcher(cluster), (await cluster.refresh()).topics[topic].id
        with fetcher.reading(TopicPartition(topic, 0), topic_id, 0) as reader:
            fetching = asyncio.create_task(fetcher.run())
            for sent in range(1, FETCHES_AHEAD + 1):
                await cluster.refresh()  # it fetches only while the metadata is fresh
                await until(lambda sent=sent: reader.fetch_offset >= sent, "a fetch")
                await send(broker, settings, b"a", [b"old"])
            await cluster.refresh()
            await delete(broker, topic)
            await send(broker, settings, b"a", [b"new"] * 20)
            values = []
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    while True:
                        values += [record.value for record in (await reader.read()).records]
            fetching.cancel()
            await asyncio.wait([fetching])
    assert set(values) == {b"old"}


async def test_open_stories_are_published_if_a_recreated_input_lacks_their_partition(broker):
    settings = fresh_settings(partitions=2)
    await send(broker, settings, b"a", LINES, partition=1)
    spoken = (await run(broker, settings))("words_total")
    await delete(broker, settings.input_topic)
    await ensure_topic(broker.connection, settings.input_topic, 1)
    for _ in range(2):
        await run(broker, settings)
    stories = [json.loads(record.value) for record in await broker.read(settings.stories_topic)]
    assert sum(story["words"] for story in stories) == spoken > decided()[-1]
    assert (await broker.read(settings.claims_topic))[-1].value is None


@pytest.mark.parametrize(
    ("role", "policy"), [("output_topic", "delete"), ("state_topic", "compact")]
)
async def test_a_topic_deleted_under_a_worker_is_reported_and_made_again_properly(
    broker, caplog, monkeypatch, role, policy
):
    monkeypatch.setattr("stream_seg.service.kafka.topics.RETURN_SECONDS", 1)
    settings = fresh_settings(partitions=2)
    name = getattr(settings, role)
    async with working(broker, settings) as metric, broker.connection.producer() as producer:
        await until(lambda: metric("ready"), "readiness")
        await delete(broker, name)
        for line in LINES:
            await producer.send(settings.input_topic, line, b"a")
        await until(lambda: not metric("ready"), "readiness to fail")
        await broker.catch_up(settings)
        await until(lambda: metric("ready"), "readiness to return")
    assert await words(broker, settings) == decided()
    assert len((await find_topic(broker.connection, name)).partitions) == 2
    assert (await config_of(broker, name))["cleanup.policy"] == policy
    assert "a topic has been deleted" in caplog.text


async def test_watch_and_no_stories_create_no_topic(broker):
    settings = fresh_settings()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(watch(broker.connection, settings.stories_topic, False, print), 1)
    await prepare_topics(broker.connection, dataclasses.replace(settings, stories=False))
    assert not await find_topic(broker.connection, settings.stories_topic)


def test_each_output_has_a_stories_topic_of_its_own():
    chosen = [{}, {"output_topic": "trial"}, {"stories_topic": "mine"}, {"stories": False}]
    assert [Settings(**c).stories_topic for c in chosen] == ["stories", "trial-stories", "mine", ""]


@pytest.mark.parametrize(
    ("topic", "config", "remedy"),
    [
        ("state_topic", {}, "cleanup.policy=compact "),
        ("state_topic", {"cleanup.policy": "compact,delete"}, "cleanup.policy=compact "),
        ("stories_topic", {"cleanup.policy": "compact"}, "cleanup.policy=delete "),
        ("output_topic", {"cleanup.policy": "compact"}, "cleanup.policy=delete "),
        ("dead_letter_topic", {"max.message.bytes": "9000"}, "max.message.bytes=1048576"),
    ],
)
async def test_a_topic_that_would_lose_records_is_refused_with_the_remedy(
    broker, topic, config, remedy
):
    settings = fresh_settings(partitions=1)
    async with broker.connection.admin() as admin:
        await admin.create_topics([NewTopic(getattr(settings, topic), 1, 1, topic_configs=config)])
    with pytest.raises(RefusalError, match=f"--add-config {remedy}"):
        await run(broker, settings)
