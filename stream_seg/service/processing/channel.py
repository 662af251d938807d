"""One channel of a partition: its stream, and the messages that wait for it."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Protocol

import msgspec

from stream_seg.engine.engine import OnScores
from stream_seg.engine.snapshot import converted
from stream_seg.service.processing import state
from stream_seg.service.processing.dead_letters import DeadLetter, RejectedError
from stream_seg.service.processing.routing import Routes
from stream_seg.service.processing.timestamps import EVIDENCE_MESSAGES, TimestampFilter
from stream_seg.service.settings import Settings
from stream_seg.stream import ChannelStream
from stream_seg.text.message import Message

# Ids are made from offsets, which start again when the input topic is recreated.
GENERATION_OFFSETS = 10**12

_timestamp = attrgetter("timestamp")
log = logging.getLogger(__name__)


class Record(Protocol):
    """What is read of a Kafka record."""

    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


class Source(NamedTuple):
    """The input partition."""

    number: int
    partitions: int = 1  # that its topic has
    generation: int = 0  # how often its topic has been recreated


@dataclass(frozen=True, slots=True)
class Environment:
    """What a partition's channels share."""

    source: Source
    settings: Settings
    routes: Routes


class Channel:
    """Its state holds every message below `offset`. `records` and `messages` are still to come.

    Attributes:
        heard_ms: When its last message was read, by our clock, which no producer can skew.
        is_claimed: Whether the claims topic says that it speaks on this partition.
        is_busy: It is in the middle of a batch, and can be neither saved nor timed.
        failures: Dead letters that must be committed with its next state.
    """

    __slots__ = (
        *("_first_offset", "_generation", "boundaries", "config", "counted_unknown_words"),
        *("decode", "failures", "heard_ms", "is_busy", "is_claimed", "is_overdue", "is_slow"),
        *("key", "messages", "name", "offset", "records", "stream", "timestamps"),
    )

    def __init__(self, key: bytes, shared: Environment, on_scores: OnScores | None) -> None:
        self.key, self.name, settings = key, key.decode(), shared.settings
        self.config = shared.routes.config_for(self.name)
        self.is_slow, self.decode = self.config.is_slow, self.config.decode
        self.stream = ChannelStream(
            self.config.model,
            self.config.tuning,
            channel=f"{self.name}-{shared.source.number}",
            silence_timeout=settings.silence_timeout,
            expiry=settings.channel_expiry,
            on_scores=on_scores,
            on_error=self._fail,
        )
        self.timestamps = TimestampFilter(settings.silence_timeout * 1000, -math.inf)
        self.records: list[Record] = []
        self.messages: list[Message] = []
        self.failures: list[DeadLetter] = []
        self.offset = self.boundaries = self.counted_unknown_words = 0
        self.heard_ms = math.inf
        self.is_claimed = self.is_busy = self.is_overdue = False
        self._generation = shared.source.generation
        self._first_offset = self._generation * GENERATION_OFFSETS

    def time_at(self, watermark_ms: float) -> float:
        """Its producer's time, at a time of ours before which it has sent nothing more."""
        return self.timestamps.time_ms + (watermark_ms - self.heard_ms)

    def take(self, most: int, now_ms: float) -> Iterator[None]:
        """Gives the stream some of the waiting messages, or none if a timestamp is in doubt."""
        records, first = self.records, self._first_offset
        timestamps: list[float] = [*map(_timestamp, records[: most + EVIDENCE_MESSAGES])]
        count, is_skew = self.timestamps.vet(
            timestamps, self.messages, most, now_ms, self.is_overdue
        )
        if is_skew:
            self.stream.skip_to(timestamps[0])
        if count:
            offsets = [first + record.offset for record in records[:count]]
            yield from self.stream.add(self.messages, timestamps, offsets)  # as many as `offsets`
            self.offset, self.is_overdue = offsets[-1] - first + 1, False
            del records[:count], self.messages[:count]

    def save(self) -> bytes:
        timestamps = converted(self.timestamps, state.SavedTimestamps)
        fields = self.offset, self._generation, self.heard_ms, timestamps, self.stream.snapshot()
        return state.encode(state.SavedChannel(*fields))

    def restore(self, value: bytes, now_ms: float) -> None:
        saved = state.decode_channel(value, f"{self.name}-")
        self.stream.restore(saved.stream)
        fields = msgspec.structs.asdict(saved.timestamps)
        self.timestamps = TimestampFilter(self.timestamps.silence_ms, **fields)
        self.offset = saved.offset if saved.generation == self._generation else 0
        self.heard_ms, self.is_claimed = min(saved.heard_ms, now_ms), self.stream.is_speaking
        self.counted_unknown_words = self.stream.unknown_words

    def _fail(self, error: Exception, offset: int | None) -> None:
        """A message whose words were lost is kept whole. Otherwise a resend would double them."""
        name = type(error).__name__
        if offset is None:
            cost = "its words are kept, but boundaries among the last of them may be missing"
            rejection = RejectedError("failed", f"scoring raised {name}; {cost}")
            letter = DeadLetter(rejection, max(self.offset - 1, 0), self.key)
        else:
            cost = "the message is a dead letter"
            record = next(r for r in self.records if r.offset == offset - self._first_offset)
            rejection = RejectedError("failed", f"cleaning it raised {name}")
            letter = DeadLetter(rejection, record.offset, self.key, record.value, record.timestamp)
        self.failures.append(letter)
        log.error("segmenting failed; %s", cost, exc_info=error, extra={"channel": self.name})
