"""One input partition: records in, transactions out. No I/O.

A batch of records goes through these steps, and a live word is a batch of one.

1. Decode each record, and queue it for its channel. Bad ones become dead letters.
2. Give each channel's queue to its stream.
3. Ask the streams for decisions. Each asking has a high fixed cost and the events are the same
   however seldom it is done, so in a backlog it is put off.
4. If the watermark has moved, let time pass for the quiet channels.

Channels with a slow model take steps 2 and 3 in `work_slowly`, so that they delay no other. Every
event is a function of the messages and their timestamps, so that any task makes the same ones.
"""

import logging
import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from itertools import chain

from stream_seg.engine.engine import OnScores
from stream_seg.errors import InputError
from stream_seg.service.processing.channel import Channel, Environment, Record
from stream_seg.service.processing.checkpoint import Checkpoint, Transaction
from stream_seg.service.processing.dead_letters import DeadLetter, RejectedError
from stream_seg.service.processing.store import ChannelStore
from stream_seg.service.processing.watermark import Watermark
from stream_seg.service.settings import MESSAGE_BYTES
from stream_seg.text.message import Message

TURN_SECONDS = 0.02  # how long one partition may keep the others waiting
PUT_OFF_SECONDS = 4.0
MESSAGES_AT_ONCE, SLOW_MESSAGES_AT_ONCE = 1000, 20
SLOW_QUEUE_BYTES = 8_000_000  # beyond this, reading waits for the slow channels

log = logging.getLogger(__name__)


class Partition:
    """`process` and `work_slowly` work in turns. A transaction may be taken between any two."""

    def __init__(
        self, shared: Environment, resume: int, done: int, on_scores: OnScores | None = None
    ) -> None:
        self.number, self._shared = shared.source.number, shared
        self.checkpoint = Checkpoint(resume, done, shared.settings.stories)
        self.store = ChannelStore(shared, self.checkpoint, on_scores)
        self.channels: Mapping[bytes, Channel] = self.store.channels
        # Sets, in order: channels with messages, with a decision due, with a timestamp in doubt.
        self._queued: dict[Channel, None] = {}
        self._slow_queued: dict[Channel, None] = {}
        self._undecided: dict[Channel, None] = {}
        self._in_doubt: dict[Channel, float] = {}  # since when
        self._slow_bytes, self._replayed_to = 0, done
        self._slow_steps: Iterator[None] | None = None
        self._watermark_ms = self._now_ms = -math.inf
        self._decided_at, self._is_behind = time.monotonic(), False

    @property
    def has_slow_work(self) -> bool:
        return bool(self._slow_queued)

    def process(
        self,
        records: Sequence[Record],
        position: int,
        is_behind: bool = False,
        watermark: Watermark | None = None,
        missing: DeadLetter | None = None,
    ) -> Iterator[None]:
        """Takes a batch, and yields after each turn.

        Args:
            position: The offset after the batch.
            is_behind: More records can be read at once.
            watermark: The partition's time once the batch has been processed, if that moves it.
            missing: A letter for offsets after the records that could not be had.
        """
        self._now_ms, turn_ends = time.time() * 1000, time.monotonic() + TURN_SECONDS
        self._is_behind = is_behind
        for _ in chain(self._take(records, position, missing), self._settle(watermark)):
            if time.monotonic() > turn_ends:
                yield
                turn_ends = time.monotonic() + TURN_SECONDS

    def work_slowly(self) -> bool:
        """One turn for the channels with a slow model. Returns whether they have more to do."""
        turn_ends = time.monotonic() + TURN_SECONDS
        while self._slow_queued:
            self._slow_steps = self._slow_steps or self._work_on_a_slow_channel()
            if next(self._slow_steps, True):
                self._slow_steps = None
            if time.monotonic() > turn_ends:
                break
        return self.has_slow_work

    def take_transaction(self, is_leaving: bool = False) -> Transaction:
        """`is_leaving` also saves channels that are not due, some at each call."""
        for channel in self.checkpoint.channels_to_save(is_leaving):
            self.store.save(channel)
        return self.checkpoint.take_transaction(is_leaving)

    def _take(
        self, records: Sequence[Record], position: int, missing: DeadLetter | None
    ) -> Iterator[None]:
        checkpoint, channels = self.checkpoint, self.channels
        counts, done = checkpoint.counts.messages, checkpoint.done
        for record in records:
            channel, offset = channels.get(record.key), record.offset  # type: ignore[arg-type]
            if channel is None:
                if not self.store.has_room():
                    # Who is refused must not depend on how the log was cut into batches.
                    checkpoint.position = offset
                    yield from self._drain()
                if not (channel := self._find_channel(record)):
                    continue
            if offset < channel.offset:  # its saved state holds this one
                continue
            if not (message := self._decode(record, channel.decode)):
                continue
            if offset >= done:
                counts[message.kind] += 1
                if message.problem:
                    self._warn(record, message)
            if not channel.records:
                channel.timestamps.expected_ms = channel.time_at(self._watermark_ms)
                checkpoint.note_input(channel)
            channel.heard_ms = self._now_ms
            channel.records.append(record)
            channel.messages.append(message)
            if channel.is_slow:
                self._slow_bytes += _size([record])
                self._slow_queued[channel] = None
            else:
                self._queued[channel] = None
        checkpoint.position = records[-1].offset + 1 if records else checkpoint.position
        yield from self._drain()
        if missing:
            self.checkpoint.add_dead_letter(missing)
        self.checkpoint.position = position
        while self._slow_bytes > SLOW_QUEUE_BYTES and self._slow_queued:
            self.work_slowly()
            yield

    def _settle(self, watermark: Watermark | None) -> Iterator[None]:
        if not self._is_behind or time.monotonic() > self._decided_at + PUT_OFF_SECONDS:
            yield from self._decide()
        if watermark:
            self._watermark_ms = watermark.time_ms
            self._end_doubts()
            yield from self._drain()
            yield from self.store.advance(watermark)

    def _find_channel(self, record: Record) -> Channel | None:
        """Of a record whose key is none of the channels'. If it gives None, the record is done."""
        if not (key := record.key or self._key_of(record)):
            return None
        # A new channel is saved at once, so a replayed stranger was refused or has gone.
        if key in self.channels or record.offset < self.checkpoint.done:
            return self.channels.get(key)
        config = self._shared.routes.config_for(key.decode(errors="replace"))
        if not (message := self._decode(record, config.decode)):
            return None
        try:
            if _is_news(message):
                channel = self.store.admit(key, record.timestamp, self._now_ms)
                channel.offset = record.offset
                return channel
        except RejectedError as rejection:
            self._reject(record, rejection, record.key)
        self.checkpoint.counts.messages[message.kind] += 1
        if message.problem:
            self._warn(record, message)
        return None

    def _key_of(self, record: Record) -> bytes | None:
        """The channel that a message with no key names, if it can be used."""
        if not (message := self._decode(record, self._shared.routes.default.decode)):
            return None
        key, partitions = (message.channel or "").encode(), self._shared.source.partitions
        if key and partitions == 1:
            return key
        if not _is_news(message):
            self.checkpoint.counts.messages[message.kind] += 1
        elif key:
            cure = "Key each message by its channel, then run: stream-seg replay --dead-letters"
            detail = f"it has no key, so Kafka spreads its channel over the partitions. {cure}"
            self._reject(record, RejectedError("no_key", detail), key)
        else:
            detail = "it has no key and no channel field. Key each message by its channel"
            self._reject(record, RejectedError("no_channel", detail), None)
        return None

    def _decode(self, record: Record, decode: Callable[[bytes], Message]) -> Message | None:
        value = record.value or b""
        try:
            if len(value) > MESSAGE_BYTES:
                detail = f"it has {len(value)} bytes; the limit is {MESSAGE_BYTES}"
                raise RejectedError("too_large", detail)
            return decode(value)
        except Exception as error:
            self._reject(record, _as_rejection(error), record.key)
            return None

    def _warn(self, record: Record, message: Message) -> None:
        place = {"partition": self.number, "offset": record.offset}
        log.warning("a field was ignored: %s", message.problem, extra=place)

    def _reject(self, record: Record, rejection: RejectedError, key: bytes | None) -> None:
        self.checkpoint.add_dead_letter(
            DeadLetter(rejection, record.offset, key, record.value, record.timestamp)
        )

    def _drain(self) -> Iterator[None]:
        queued, self._queued = self._queued, {}
        for channel in queued:
            while (yield from self._feed(channel, MESSAGES_AT_ONCE)):
                yield
            if channel.stream.is_due:
                if self._is_behind:
                    self._undecided[channel] = None
                else:
                    self.checkpoint.add_events(channel, channel.stream.decide())
            yield

    def _work_on_a_slow_channel(self) -> Iterator[None]:
        channel = next(iter(self._slow_queued))
        first = channel.records[:SLOW_MESSAGES_AT_ONCE]
        has_more = yield from self._feed(channel, SLOW_MESSAGES_AT_ONCE)
        self._slow_bytes -= _size([record for record in first if record.offset < channel.offset])
        self.checkpoint.add_events(channel, channel.stream.decide())
        del self._slow_queued[channel]
        if has_more:
            self._slow_queued[channel] = None

    def _feed(self, channel: Channel, most: int) -> Generator[None, None, bool]:
        """Gives the stream some messages. Returns whether more can be given at once."""
        checkpoint, stream = self.checkpoint, channel.stream
        if checkpoint.needs_save(channel):  # it cannot be saved again until it has finished
            self.store.save(channel)
        offset, words = channel.offset, stream.words
        channel.is_busy = True
        yield from channel.take(most, self._now_ms)
        channel.is_busy = False
        if (events := stream.take_events()) or channel.failures or not channel.is_claimed:
            checkpoint.add_events(channel, events)
        if channel.offset == offset and channel.records:
            self._in_doubt.setdefault(channel, self._now_ms)
            return False
        if self._in_doubt:
            self._in_doubt.pop(channel, None)
        if channel.offset > self._replayed_to and (added := stream.words - words) > 0:
            checkpoint.counts.words += added
        return bool(channel.records)

    def _decide(self) -> Iterator[None]:
        undecided, self._undecided = self._undecided, {}
        for channel in undecided:
            if self.channels.get(channel.key) is channel:
                self.checkpoint.add_events(channel, channel.stream.decide())
                yield
        waiting = [channel.records[0].offset for channel in self._slow_queued if channel.records]
        self.checkpoint.note_processed(min(waiting, default=self.checkpoint.position))
        self._decided_at = time.monotonic()

    def _end_doubts(self) -> None:
        """A jump in a channel's timestamps that nothing has contradicted is judged as it is."""
        for channel, since_ms in self._in_doubt.items():
            if self._watermark_ms > since_ms + channel.timestamps.patience_ms:
                channel.is_overdue = True
                (self._slow_queued if channel.is_slow else self._queued)[channel] = None


def _is_news(message: Message) -> bool:
    return message.kind == "final" or message.signal is not None or message.meta is not None


def _size(records: Sequence[Record]) -> int:
    return sum([len(record.value or b"") for record in records])


def _as_rejection(error: Exception) -> RejectedError:
    if isinstance(error, RejectedError):
        return error
    detail = str(error) if isinstance(error, InputError) else type(error).__name__
    return RejectedError("malformed", detail)
