"""The fault run's input, and the plain producer that sends it and so measures the cluster."""

import asyncio
import contextlib
import itertools
import json
import random
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from aiokafka.partitioner import DefaultPartitioner

from stream_seg.service.settings import Settings
from tests.harness.rig import NEWSCAST, read_words

TICK_SECONDS = 0.5
WORDS_A_LINE = 8
CHANNELS_A_PARTITION = 3
LONE_SHARE = 0.4  # of pauses, after which one message comes and then another pause
SIGNALS = ("story_start", "break_start", "break_end")

_Script = Iterator[bytes | None]  # what a channel sends at each tick


class Traffic:
    """Stamps each message with the time it was due, and holds it through an outage.

    On each partition one channel marks a new story every second, so that a stall shows as a gap in
    that partition's events. The others pause, resend, and send bad messages.
    """

    def __init__(self, address: str, settings: Settings, seed: int) -> None:
        self._address, self._topic, words = address, settings.input_topic, read_words([NEWSCAST])
        partitions = range(settings.partitions)
        # When the cluster accepted a write, for each partition.
        self.accepted: list[list[float]] = [[] for _ in partitions]
        self._outboxes: list[deque[tuple[int, bytes, bytes]]] = [deque() for _ in partitions]
        self._scripts: list[tuple[int, bytes, _Script]] = []
        for partition in partitions:
            for number, key in enumerate(_keys(partition, settings.partitions)):
                chance = random.Random(f"{seed}-{partition}-{number}")
                lines = _lines(words, chance)
                script = _unruly(lines, chance, settings) if number else _steady(lines)
                self._scripts.append((partition, key, script))

    async def send(self, ended: asyncio.Event) -> None:
        # Not one of ours, and with timeouts so short that it follows the cluster closely.
        async with (
            AIOKafkaProducer(
                bootstrap_servers=self._address,
                acks="all",
                request_timeout_ms=1000,
                metadata_max_age_ms=1000,
            ) as producer,
            asyncio.TaskGroup() as tasks,
        ):
            senders = [
                tasks.create_task(self._deliver(producer, n)) for n in range(len(self._outboxes))
            ]
            due = time.time()
            while not ended.is_set() or any(self._outboxes):
                for partition, key, script in () if ended.is_set() else self._scripts:
                    if message := next(script):
                        self._outboxes[partition].append((int(due * 1000), key, message))
                due += TICK_SECONDS
                await asyncio.sleep(due - time.time())
            for sender in senders:
                sender.cancel()

    async def _deliver(self, producer: Any, partition: int) -> None:
        """A write that times out is sent again, so the log may hold it twice, as real logs do."""
        outbox = self._outboxes[partition]
        while True:
            batch = producer.create_batch()
            for timestamp, key, value in outbox:
                if not batch.append(timestamp=timestamp, key=key, value=value):
                    break
            if count := batch.record_count():
                with contextlib.suppress(KafkaError, TimeoutError):
                    await (await producer.send_batch(batch, self._topic, partition=partition))
                    self.accepted[partition].append(time.time())
                    for _ in range(count):
                        outbox.popleft()
                    continue
            await asyncio.sleep(0.1)


def _keys(partition: int, partitions: int) -> Iterator[bytes]:
    """Names that hash to this partition, so their events go to the same one of the output."""
    choose, choices = DefaultPartitioner(), list(range(partitions))
    keys = (b"channel-%d" % number for number in itertools.count())
    ours = (key for key in keys if choose(key, choices, choices) == partition)
    return itertools.islice(ours, CHANNELS_A_PARTITION)


def _lines(words: list[str], chance: random.Random) -> Iterator[dict[str, Any]]:
    spoken = itertools.islice(itertools.cycle(words), chance.randrange(len(words)), None)
    for number in itertools.count():
        text = " ".join(itertools.islice(spoken, WORDS_A_LINE))
        yield {"text": text, "start": 3.0 * number, "end": 3.0 * number + 2.9}


def _steady(lines: Iterator[dict[str, Any]]) -> _Script:
    for number, line in enumerate(lines):
        mark = "" if number % 2 else ">>> "
        yield json.dumps(line | {"text": mark + line["text"]}).encode()


def _unruly(lines: Iterator[dict[str, Any]], chance: random.Random, settings: Settings) -> _Script:
    """In some pauses the feed's clock runs on, as that of captions does, and in some it stands."""
    paused, is_lone = 0.0, False
    for number, line in enumerate(lines):
        line |= {"start": line["start"] + paused, "end": line["end"] + paused}
        roll = chance.random()
        if roll < 0.01:
            line["signal"] = chance.choice(SIGNALS)
        elif roll < 0.03:
            line["meta"] = {"programme": chance.randrange(1000)}
        message = json.dumps(line).encode()
        yield message
        roll = chance.random()
        # In a log, a pause after a channel's very first message looks like a wrong timestamp.
        if is_lone or (number and roll < 0.015):
            is_lone = not is_lone and chance.random() < LONE_SHARE
            pause = chance.choice([settings.silence_timeout, settings.channel_expiry]) + 2
            paused += chance.choice([0, pause])
            yield from [None] * round(pause / TICK_SECONDS)
        elif roll < 0.08:
            yield chance.choice([message, message[:-9], b'{"text": ""}', b"\xff\xfe"])
