"""The life of the `serve` process: load, work, and leave on a signal."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading

from stream_seg.engine.segmenter import warm_up
from stream_seg.service.engine import on_engine
from stream_seg.service.kafka.clients import Connection
from stream_seg.service.kafka.task import Context
from stream_seg.service.kafka.worker import Worker
from stream_seg.service.monitoring.health import Health
from stream_seg.service.monitoring.metrics import Metrics
from stream_seg.service.processing.routing import load_routes
from stream_seg.service.settings import Settings
from stream_seg.tuning import Tuning

EXIT_SECONDS = 4.0
# While the engine is busy, the event loop waits this long for the interpreter after each system
# call. A commit makes dozens, so Python's 5 ms would hold it up for tenths of a second.
SWITCH_SECONDS = 0.001

log = logging.getLogger(__name__)


async def serve(connection: Connection, settings: Settings, model: str, tuning: Tuning) -> None:
    leaving = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, _leave, leaving)
    metrics = Metrics(settings.channel_labels)
    metrics.writes_stories.set(settings.stories)
    health = Health(metrics, settings.stall_timeout)
    routes = await on_engine(load_routes, model, tuning, settings.input_format, settings.channels)
    for loaded in routes.models:
        metrics.record_model(loaded.id)
    with health.serving(settings.metrics_host, settings.metrics_port) as port:
        log.info("starting", extra={"model": routes.default.model.id, "metrics_port": port})
        for loaded in routes.models:
            await on_engine(warm_up, loaded)
        _calm_the_collector()
        sys.setswitchinterval(SWITCH_SECONDS)
        beating = asyncio.create_task(health.beat())
        await Worker(Context(connection, settings, routes, metrics, leaving), health).run()
        beating.cancel()


def _leave(leaving: asyncio.Event) -> None:
    """All that matters is committed or will be replayed, so the deadline may simply cut in."""
    log.info("leaving; open stories go to the next worker")
    leaving.set()
    deadline = threading.Timer(EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def _calm_the_collector() -> None:
    """A batch of records would start the cycle collector, to walk every channel for nothing."""
    gc.freeze()
    gc.set_threshold(200_000)
