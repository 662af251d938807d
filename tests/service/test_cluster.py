"""Three real brokers, whose default is one replica and whose policy imitates a managed cluster."""

import asyncio
import contextlib
import dataclasses
import os
import random
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import NewTopic

from stream_seg.service.kafka import clients, links, worker
from stream_seg.service.kafka.clients import Connection
from stream_seg.service.kafka.cluster import Cluster
from stream_seg.service.kafka.metadata import Leadership
from stream_seg.service.kafka.replay import replay
from stream_seg.service.kafka.restore import read_to
from stream_seg.service.kafka.topics import prepare_topics
from stream_seg.text.message import Message
from stream_seg.text.piece import Piece
from tests.harness import network
from tests.harness.cluster import relayed_brokers
from tests.harness.fixtures import require
from tests.harness.rig import fresh_settings, until
from tests.service.support import LINES, decided, send, working
from tests.service.test_topics import config_of, words

HELLO = Message("final", [Piece("Hello.")])
PROPERTIES = """
default.replication.factor=1
min.insync.replicas=1
create.topic.policy.class.name=ManagedPolicy
"""


@pytest.fixture(scope="module")
def relayed(broker, tmp_path_factory):
    """`broker` is here to fetch Kafka, which the policy is compiled against."""
    require("javac")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    jar, classes = max(cache.glob("stream-seg/*/kafka-clients-*")), tmp_path_factory.mktemp("java")
    source = Path(__file__).with_name("ManagedPolicy.java")
    subprocess.run(["javac", "-cp", jar, "-d", classes, source], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLASSPATH", str(classes))
        with relayed_brokers(PROPERTIES) as running:
            yield running


@pytest.fixture
def cluster(relayed):
    return relayed[0]


async def create(cluster, name, replicas, config=None):
    """One partition, led by the first of these brokers."""
    async with cluster.connection.admin() as admin:
        await admin.create_topics([NewTopic(name, -1, -1, {0: replicas}, config)])


async def with_input(cluster, **chosen):
    settings = fresh_settings(partitions=1, **chosen)
    await create(cluster, settings.input_topic, [1, 2, 3], {"min.insync.replicas": "2"})
    return settings


@contextlib.contextmanager
def frozen(node):
    node.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.send_signal(signal.SIGCONT)


@contextlib.asynccontextmanager
async def probing(cluster):
    """Yields the probe once it finds three brokers well."""
    view = Cluster(cluster.connection, [])

    async def is_calm():
        return len((await view.refresh()).brokers) == 3 and not view.probe.is_disturbed()

    with contextlib.closing(view):
        async with asyncio.TaskGroup() as tasks:
            watch = tasks.create_task(view.probe.run())
            await until(is_calm, "three brokers")
            yield view.probe
            watch.cancel()


@pytest.mark.parametrize(("chosen", "replicas", "in_sync"), [(0, 3, "2"), (2, 2, "1")])
async def test_topics_are_as_safe_as_the_input_unless_told(cluster, chosen, replicas, in_sync):
    settings = await with_input(cluster, replication_factor=chosen)
    topics = await prepare_topics(cluster.connection, settings)
    del topics[settings.input_topic]
    assert len(topics) == 5
    for name, topic in topics.items():
        found = await config_of(cluster, name)
        assert (topic.replication_factor, found["min.insync.replicas"]) == (replicas, in_sync)


@pytest.mark.parametrize(("prefix", "segment_mib"), [("managed", 50), ("strict", 1024)])
async def test_tuning_that_the_cluster_refuses_is_done_without(cluster, prefix, segment_mib):
    settings = await with_input(cluster, state_topic=f"{prefix}-state")
    await prepare_topics(cluster.connection, settings)
    found = await config_of(cluster, settings.state_topic)
    assert (found["cleanup.policy"], int(found["segment.bytes"])) == ("compact", segment_mib << 20)


async def test_a_consumer_finds_its_start_though_the_leader_has_just_changed(cluster, monkeypatch):
    monkeypatch.setattr(clients, "CONSUMER_REFRESH_MS", 1000)
    settings = await with_input(cluster)
    await send(cluster, settings, b"a", LINES[:3])
    source = TopicPartition(settings.input_topic, 0)
    stale = await cluster.connection.metadata([source.topic])
    stale.topics[source.topic].partitions[0] = Leadership(2, 0, [1, 2, 3])
    async with cluster.connection.consumer(auto_offset_reset="earliest") as consumer:
        consumer.assign([source])
        await consumer.position(source)
        consumer._client.cluster.update_metadata(stale.for_aiokafka())
        await consumer.seek_to_beginning(source)
        assert [r.value async for batch in read_to(consumer, source, 3) for r in batch] == LINES[:3]


async def test_no_timeout_is_needed_to_replace_what_a_black_hole_has_left_dead(
    relayed, monkeypatch
):
    """A hung commit, fetch and group member, none of which would give up during the test."""
    cluster, fronts = relayed
    for module, name in [
        (clients, "REQUEST_SECONDS"),
        (links, "PATIENCE_SECONDS"),
        (worker, "REQUEST_SECONDS"),
        (network, "FORGET_SECONDS"),
    ]:
        monkeypatch.setattr(module, name, 600)
    settings = await with_input(cluster, session_timeout=3)
    await send(cluster, settings, b"a", LINES[:100])
    behind_relays = Connection(bootstrap_servers=f"127.0.0.1:{fronts[0]}")
    async with contextlib.AsyncExitStack() as stack:
        relays = [await stack.enter_async_context(network.Relay(p, p + 1)) for p in fronts]
        metric = await stack.enter_async_context(working(cluster, settings, behind_relays))
        await cluster.catch_up(settings)
        assignments = metric("rebalances_total")
        for relay in relays:
            relay.drop()
        await until(lambda: not metric("ready"), "the worker to notice")
        await send(cluster, settings, b"a", LINES[100:])
        for relay in relays:
            relay.heal(random.Random(0), late_share=0)
        await cluster.catch_up(settings)
        await until(lambda: metric("rebalances_total") > assignments, "a new member to join")
        await until(lambda: metric("ready"), "readiness")
    assert await words(cluster, settings) == decided()


async def test_work_goes_on_while_the_only_bootstrap_server_and_leader_is_frozen(cluster):
    settings = await with_input(cluster)
    await send(cluster, settings, b"a", LINES[:100])
    first, second = (Connection(bootstrap_servers=f"127.0.0.1:{n.port}") for n in cluster.nodes[:2])
    async with working(cluster, settings, first) as metric:
        await cluster.catch_up(settings)
        with frozen(cluster.nodes[0]):
            everyone = dataclasses.replace(cluster.connection)  # it remembers no broker
            assert await replay(everyone, settings.input_topic, {b"b": [[HELLO]]}, 0) == 1

            async def is_dropped():
                return len((await second.metadata()).brokers) == 2

            await until(is_dropped, "the cluster to drop the broker")
            # Fencing the task makes the worker start new clients.
            async with second.producer(transactional_id=settings.transactional_id(0)):
                await send(cluster, settings, b"a", LINES[100:])
            await cluster.catch_up(settings)
            assert await words(cluster, settings) == decided()
            assert metric("partition_failures_total") >= 1
            await until(lambda: metric("ready"), "readiness")


async def test_readiness_and_lag_show_a_commit_that_hangs(cluster):
    async def has_brokers(count):
        return len((await cluster.connection.metadata()).brokers) == count

    await until(partial(has_brokers, 3), "three brokers")
    settings = await with_input(cluster)
    await create(cluster, settings.output_topic, [3])
    await send(cluster, settings, b"a", LINES[:1])
    async with working(cluster, settings) as metric, probing(cluster) as probe:
        await until(lambda: metric("ready"), "readiness")
        with frozen(cluster.nodes[2]):  # and with it the output's only replica
            await until(probe.is_disturbed, "the frozen broker to be noticed")
            await until(partial(has_brokers, 2), "the cluster to drop it")
            async with cluster.connection.producer() as producer:
                sent = [await producer.send(settings.input_topic, v, b"a") for v in LINES[1:]]
                await asyncio.gather(*sent)
            await until(lambda: metric("lag_seconds", partition="0") > 5, "the lag to grow")
            await until(lambda: metric("lag_messages", partition="0") > 100, "the lag to count")
            await until(lambda: not metric("ready"), "the stall to show")
            assert metric("healthy") == 1
        await cluster.catch_up(settings)
        await until(
            lambda: metric("ready") and not metric("lag_messages", partition="0"), "recovery"
        )
    assert await words(cluster, settings) == decided()


async def test_time_stands_still_for_as_long_as_two_of_three_brokers_are_down(cluster):
    """The one that is left goes on answering, while a producer may wait for the other two."""
    async with probing(cluster) as probe:
        with frozen(cluster.nodes[0]), frozen(cluster.nodes[1]):
            await asyncio.sleep(links.DISTURBED_SECONDS + 5)
            assert probe.is_disturbed()
        await until(lambda: not probe.is_disturbed(), "the timers to run again")
