"""Many live channels in one worker: python -m benchmarks.kafka.soak [CAPTIONS...]

Prints the worker's memory, CPU and worst lag as it goes, and then how long its events and stories
took from the deciding message's timestamp. It does so for two periods. In the first, all channels
start at one instant, and a minute later all fall due for saving. The second is the steady state.
With --restore the worker is then killed, and its successor is timed.
"""

import argparse
import asyncio
import math
import time
from collections.abc import Callable

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.kafka.feed import run_on_a_broker
from benchmarks.kafka.live import LiveFeed
from tests.harness.rig import (
    Broker,
    WorkerProcess,
    fresh_settings,
    get,
    read_words,
    samples,
    until,
)

ROWS = 7
SAMPLE_SECONDS = 0.5
COUNTERS = [
    "process_cpu_seconds_total",
    "stream_seg_words_total",
    "stream_seg_state_bytes_total",
    "stream_seg_story_bytes_total",
]


async def _watch(worker: WorkerProcess, seconds: float) -> None:
    print("second     MB  core  words/s  state MB/s  stories MB/s  worst lag s")
    began, before = time.monotonic(), await asyncio.to_thread(samples, worker.port)
    for row in range(1, ROWS + 1):
        row_began, lags, now = time.monotonic(), [0.0], before
        while time.monotonic() < began + seconds * row / ROWS:
            await asyncio.sleep(SAMPLE_SECONDS)
            now = await asyncio.to_thread(samples, worker.port)
            lags += now["stream_seg_lag_seconds"]
        took = time.monotonic() - row_began
        cpu, words, state, stories = ((now[name][0] - before[name][0]) / took for name in COUNTERS)
        print(
            f"{time.monotonic() - began:6.0f}{now['process_resident_memory_bytes'][0] / 1e6:7.0f}"
            f"{cpu:6.0%}{words:9,.0f}{state / 1e6:12.2f}{stories / 1e6:14.2f}{max(lags):13.1f}",
            flush=True,
        )
        before = now


def _events_within(worker: WorkerProcess) -> dict[float, float]:
    """How many events have been committed within each number of seconds."""
    families = text_string_to_metric_families(get(worker.port, "/metrics")[1])
    [histogram] = [family for family in families if family.name == "stream_seg_end_to_end_seconds"]
    return {float(s.labels["le"]): s.value for s in histogram.samples if "le" in s.labels}


def _report(before: dict[float, float], after: dict[float, float]) -> None:
    counts = {limit: after[limit] - before[limit] for limit in after}
    total = counts[math.inf] or math.nan
    shares = [f"{counts[limit] / total:.1%} within {limit:g} s" for limit in (0.1, 0.25, 1, 2.5)]
    print(f"{total:,.0f} events: {', '.join(shares)}")


async def _time_restore(launch: Callable[[], WorkerProcess], partitions: int) -> None:
    with launch() as worker:
        await until(lambda: len(worker.entries("restored a")) >= partitions, "the restores", 600)
        restores = worker.entries("restored a")
    channels, seconds = sum(r["channels"] for r in restores), max(r["seconds"] for r in restores)
    print(f"after kill -9, one worker restored {channels:,} channels in {seconds:.1f} s")


async def _soak(broker: Broker, options: argparse.Namespace) -> None:
    settings = fresh_settings(partitions=options.partitions, channel_labels=0)
    warm_words = options.warm_words or (150 if options.model == "neural" else 600)
    feed = LiveFeed(read_words(options.captions), options.channels, warm_words, sends_a_second=20)

    def launch() -> WorkerProcess:
        return WorkerProcess(broker, settings, ["--model", options.model])

    with launch() as worker:
        await worker.joined()
        empty = worker.metric("process_resident_memory_bytes") / 1e6
        print(f"{options.channels:,} {options.model} channels; {empty:.0f} MB before the first")
        await feed.warm(broker, settings)
        async with feed.playing(broker, settings):
            for period in ("the start", "the steady state"):
                print(period)
                before = await asyncio.to_thread(_events_within, worker)
                await _watch(worker, options.seconds)
                _report(before, await asyncio.to_thread(_events_within, worker))
    if options.restore:
        await _time_restore(launch, options.partitions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--channels", type=int, default=10_000)
    parser.add_argument("--model", default="live")
    parser.add_argument("--seconds", type=float, default=75, help="of each period")
    parser.add_argument("--partitions", type=int, default=6)
    about = "words sent to each channel beforehand (default: 600, or 150 for neural)"
    parser.add_argument("--warm-words", type=int, help=about)
    parser.add_argument("--restore", action="store_true")
    run_on_a_broker(parser, _soak)


if __name__ == "__main__":
    main()
