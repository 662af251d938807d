"""The fault run: three workers segment a live feed on three brokers while things go wrong.

Then one worker of another group reads the same input undisturbed. A read_committed reader must see
the same events and stories, byte for byte and in the same order on each channel, and the same dead
letters; and all state must expire.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import math
import random
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from stream_seg.service.kafka.topics import prepare_topics
from stream_seg.service.processing import state
from stream_seg.service.settings import Settings
from tests.harness.cluster import Deployment
from tests.harness.network import Relay
from tests.harness.rig import PROGRAM, Broker, WorkerProcess, fresh_settings, until
from tests.harness.traffic import Traffic

PARTITIONS = 4
OPTIONS = ("--early-alerts", "--max-words", "200", "--min-words", "15")  # for many events


@dataclasses.dataclass(frozen=True)
class Plan:
    """`kinds` names the faults to draw from, and by default they are all."""

    faults: int
    seed: int = 0
    kinds: Sequence[str] = ()
    minutes: float = math.inf  # after which no more are begun
    program: Sequence[str] = PROGRAM
    session_timeout: float = 6  # the least that a broker allows by default
    # A producer that is held up for this long looks silent, and the timer would then rightly differ
    # from a replay of the log. The expiry is as far again beyond a pause that is only a silence.
    silence_timeout: float = 20
    channel_expiry: float = 45


@dataclasses.dataclass(frozen=True)
class Output:
    events: list[bytes]
    stories: list[bytes]
    dead_letters: list[Any]


@dataclasses.dataclass(frozen=True)
class Stall:
    """The longest that any partition went without a write during one fault, in seconds."""

    fault: str
    began: float
    cluster: float  # for the plain producer
    output: float  # between committed events


@dataclasses.dataclass(frozen=True)
class Outcome:
    stalls: list[Stall]
    workers_killed_too: int
    slowest_exit: float
    disturbed: Output
    undisturbed: Output


async def run(
    broker: Broker, fronts: list[int], plan: Plan, tell: Callable[[str], None] = print
) -> Outcome:
    """Takes what `relayed_brokers` yields."""
    names = ("session_timeout", "silence_timeout", "channel_expiry")
    shared = {name: getattr(plan, name) for name in names} | {"partitions": PARTITIONS}
    settings = fresh_settings(**shared)
    await prepare_topics(broker.connection, settings)
    address = ",".join(f"127.0.0.1:{port}" for port in fronts)
    options = [*OPTIONS, "--bootstrap-servers", address]
    launch = partial(WorkerProcess, broker, settings, options, plan.program)
    traffic, ended = Traffic(address, settings, plan.seed), asyncio.Event()
    async with contextlib.AsyncExitStack() as stack:
        relays = [await stack.enter_async_context(Relay(port, port + 1)) for port in fronts]
        deployment = Deployment(broker, relays, settings, launch, plan.seed)
        stack.callback(deployment.close)
        for worker in deployment.workers:
            await worker.joined()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(traffic.send(ended))
            periods = await _cause_faults(deployment, plan, tell)
            ended.set()
        calm = fresh_settings(input_topic=settings.input_topic, **shared)
        await stack.enter_context(WorkerProcess(broker, calm, OPTIONS)).joined()
        outputs = [await _final_output(broker, group) for group in (settings, calm)]
    events = await broker.read(settings.output_topic)
    # A worker stamps an event as it sends it, and sends no more until that one is committed.
    sent = [
        [event.timestamp / 1000 for event in events if event.partition == number]
        for number in range(settings.partitions)
    ]
    stalls = [
        Stall(fault, span[0], _longest_gap(traffic.accepted, *span), _longest_gap(sent, *span))
        for fault, *span in periods
    ]
    slowest_exit = max(deployment.exit_seconds, default=0.0)
    return Outcome(stalls, deployment.killed_too, slowest_exit, *outputs)


async def _cause_faults(
    deployment: Deployment, plan: Plan, tell: Callable[[str], None]
) -> list[tuple[str, float, float]]:
    """Returns each fault, with when it began and when all was well again."""
    chance, kinds = random.Random(plan.seed), plan.kinds or list(deployment.faults)
    rounds = (chance.sample(kinds, len(kinds)) for _ in itertools.count())
    periods = []
    await deployment.settle()
    for fault in itertools.islice(itertools.chain.from_iterable(rounds), plan.faults):
        tell(f"{time.strftime('%X')} {len(periods) + 1}: {fault}")
        began = time.time()
        await asyncio.sleep(chance.random())
        await deployment.faults[fault]()
        await deployment.settle()
        periods.append((fault, began, time.time()))
        if time.time() - periods[0][1] > 60 * plan.minutes:
            break
    return periods


def _longest_gap(partitions: Iterable[list[float]], began: float, ended: float) -> float:
    """Of those that end in the period. One that ends later counts for the next fault."""
    gaps = (gap for times in partitions for gap in itertools.pairwise(times))
    return max(after - before for before, after in gaps if began < after <= ended)


async def _final_output(broker: Broker, settings: Settings) -> Output:
    left: list[bytes] = []

    async def has_expired() -> bool:
        await asyncio.sleep(2)
        table = {(r.partition, r.key): r.value for r in await broker.read(settings.state_topic)}
        left[:] = [key for (_, key), value in table.items() if value and key != state.PROGRESS_KEY]
        return not left

    async def by_channel(topic: str) -> list[bytes]:
        return [r.value for r in sorted(await broker.read(topic), key=lambda record: record.key)]

    await broker.catch_up(settings, 600)
    try:
        await until(has_expired, "every channel's state to be deleted", 150)
    except AssertionError as error:
        error.add_note(f"the group {settings.group} still has {left}")
        raise
    letters = await broker.read(settings.dead_letter_topic)
    return Output(
        await by_channel(settings.output_topic),
        await by_channel(settings.stories_topic),
        sorted((record.key, record.value, record.headers) for record in letters),
    )
