"""/healthz and /readyz."""

import asyncio
import contextlib
import threading
import time
from types import SimpleNamespace

import pytest

from stream_seg.service.engine import on_engine
from stream_seg.service.monitoring.health import Health, PartitionStatus
from stream_seg.service.monitoring.metrics import Metrics
from stream_seg.service.settings import Settings
from tests.harness.rig import get, until

STALL_SECONDS = 1.0


@pytest.fixture
async def port():
    health = Health(Metrics(0), STALL_SECONDS)
    beating = asyncio.create_task(health.beat())
    with contextlib.ExitStack() as stack:
        for part in ("kafka", "topics", "group"):
            stack.enter_context(health.reporting(part, "it is down"))(True)
        await asyncio.sleep(0)
        yield stack.enter_context(health.serving(Settings().metrics_host, 0))
    beating.cancel()


def answers(port):
    return get(port, "/healthz")[0], get(port, "/readyz")[0]


async def test_health_holds_with_nothing_to_do_and_fails_while_the_loop_is_stalled(port):
    await asyncio.sleep(1.2 * STALL_SECONDS)
    assert answers(port) == (200, 200)
    time.sleep(STALL_SECONDS)
    assert answers(port) == (503, 503)
    await until(lambda: answers(port) == (200, 200), "health to return")


async def test_health_fails_while_the_engine_is_stuck(port):
    released = threading.Event()
    stuck = asyncio.create_task(on_engine(released.wait, 60))
    await until(lambda: answers(port) == (503, 503), "health to fail")
    released.set()
    assert await stuck


def test_metrics_listen_on_loopback_by_default():
    assert Settings().metrics_host == "127.0.0.1"


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    stand_in = SimpleNamespace(monotonic=lambda: now.seconds, time=lambda: now.seconds)
    monkeypatch.setattr("stream_seg.service.monitoring.health.time", stand_in)
    return now


def test_lag_counts_messages_that_are_read_but_wait_for_a_slow_model(clock):
    status = PartitionStatus()
    status.note_restore(0)
    for clock.seconds in range(10):
        status.note_end(100 * clock.seconds, clock.seconds, 100 * clock.seconds)
        status.note_turn(250, commit_seconds=0)
    assert (status.lag_messages(), status.lag_seconds(), status.is_stalled()) == (650, 6, False)
    status.note_turn(900, commit_seconds=0)
    assert (status.lag_messages(), status.lag_seconds()) == (0, 0)


def test_lag_counts_from_a_batchs_arrival_until_its_output_is_committed(clock):
    """An overloaded worker reads to the end of the log each time, and is late all the same."""
    status = PartitionStatus()
    status.note_restore(0)
    status.note_end(0, 0, 0)
    clock.seconds = 2
    status.note_end(100, 2, 100, oldest=0.5)
    clock.seconds = 3
    status.note_turn(100, commit_seconds=0, has_output=True)
    assert (status.lag_messages(), status.lag_seconds()) == (100, 2.5)
    status.note_commit(100, 100)
    assert (status.lag_messages(), status.lag_seconds()) == (0, 0)
    status.note_end(200, 3, 200, oldest=-1000)  # a producer's clock is slow
    assert status.lag_seconds() == 1


def test_a_task_that_reads_and_fails_again_and_again_is_stalled(clock):
    status = PartitionStatus()
    for clock.seconds in range(10):
        status.note_restore(20)
        status.note_commit(20)
        status.note_end(50, clock.seconds, 50)
        status.note_turn(50, commit_seconds=0)
    assert (status.lag_messages(), status.lag_seconds(), status.is_stalled()) == (30, 9, True)
    status.note_commit(50)
    assert (status.lag_messages(), status.lag_seconds(), status.is_stalled()) == (0, 0, False)
