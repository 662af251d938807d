"""The channel store: a partition's channels, as they arrive, are saved, fall quiet and go."""

import logging
import math
import time
from collections.abc import Iterator, Mapping

from stream_seg.engine.engine import OnScores
from stream_seg.errors import InputError
from stream_seg.service.processing.channel import Channel, Environment
from stream_seg.service.processing.checkpoint import Checkpoint
from stream_seg.service.processing.dead_letters import RejectedError
from stream_seg.service.processing.watermark import Watermark
from stream_seg.service.settings import BATCH_BYTES, CHANNEL_NAME_BYTES

SAMPLED_CHANNELS = 2  # report their scores, which doubles what a decision costs

log = logging.getLogger(__name__)


class ChannelStore:
    def __init__(
        self, shared: Environment, checkpoint: Checkpoint, on_scores: OnScores | None
    ) -> None:
        self.channels: dict[bytes, Channel] = {}
        self._shared, self._checkpoint, self._on_scores = shared, checkpoint, on_scores
        self._sampled: set[bytes] = set()
        self._oldest_word_ms = -math.inf  # no channel's last word is older

    def restore(self, saved: Mapping[bytes, bytes]) -> None:
        now_ms = time.time() * 1000
        for key, value in saved.items():
            try:
                check_name(key)
                self._add(key).restore(value, now_ms)
            except InputError as error:
                self._drop(key)
                self._checkpoint.counts.resets += 1
                log.error(
                    "a channel's state cannot be used; it starts afresh with its next message",
                    extra={"channel": key.decode(errors="replace"), "cause": str(error)[:300]},
                )

    def has_room(self) -> bool:
        return len(self.channels) < self._shared.settings.max_channels

    def admit(self, key: bytes, timestamp_ms: float, now_ms: float) -> Channel:
        """Raises RejectedError if the name is bad, or there is no room."""
        check_name(key)
        timestamp_ms = min(timestamp_ms, now_ms)
        if not self.has_room():
            self._make_room(timestamp_ms)
        channel = self._add(key)
        channel.timestamps.time_ms = timestamp_ms
        self._oldest_word_ms = min(self._oldest_word_ms, timestamp_ms)
        self._checkpoint.request_save(channel)
        return channel

    def save(self, channel: Channel) -> None:
        """Puts its state, and the events that go with it, in the next transaction."""
        checkpoint, stream = self._checkpoint, channel.stream
        checkpoint.add_events(channel, stream.decide())
        if not channel.records:
            channel.offset = max(channel.offset, checkpoint.position)
        if len(value := channel.save()) > BATCH_BYTES:  # Kafka would refuse it for ever
            checkpoint.add_events(channel, stream.close())
            value = channel.save()
        checkpoint.add_state(channel, value)
        checkpoint.counts.unknown_words += max(
            stream.unknown_words - channel.counted_unknown_words, 0
        )
        channel.counted_unknown_words = stream.unknown_words

    def advance(self, watermark: Watermark) -> Iterator[None]:
        """Lets time pass for the channels that have sent nothing since the watermark."""
        time_ms = watermark.time_ms
        for channel in [c for c in self.channels.values() if c.heard_ms < time_ms]:
            if channel.records or channel.timestamps.time_ms < watermark.held_before_ms:
                continue
            if (own_ms := channel.time_at(time_ms)) > channel.stream.wake_ms:
                self._advance(channel, own_ms)
                yield

    def _advance(self, channel: Channel, timestamp_ms: float) -> None:
        self._checkpoint.add_events(channel, channel.stream.advance(timestamp_ms))
        if channel.stream.is_expired:
            self._drop(channel.key)

    def _make_room(self, timestamp_ms: float) -> None:
        """In a backlog no timer runs, so channels that have gone are still here."""
        settings = self._shared.settings
        gone_since_ms = timestamp_ms - settings.channel_expiry * 1000
        if self._oldest_word_ms < gone_since_ms:
            for channel in list(self.channels.values()):
                if channel.stream.last_word_ms < gone_since_ms and not channel.records:
                    self._advance(channel, timestamp_ms)
            last_words = (channel.stream.last_word_ms for channel in self.channels.values())
            self._oldest_word_ms = min(last_words, default=math.inf)
        if not self.has_room():
            detail = f"the partition has its --max-channels of {settings.max_channels}"
            raise RejectedError("too_many_channels", detail)

    def _add(self, key: bytes) -> Channel:
        if len(self._sampled) < SAMPLED_CHANNELS:
            self._sampled.add(key)
        on_scores = self._on_scores if key in self._sampled else None
        channel = self.channels[key] = Channel(key, self._shared, on_scores)
        return channel

    def _drop(self, key: bytes) -> None:
        self._sampled.discard(key)
        self._checkpoint.add_tombstone(key, self.channels.pop(key, None))


def check_name(key: bytes) -> None:
    if len(key) > CHANNEL_NAME_BYTES:
        detail = f"the channel's name has {len(key)} bytes; the limit is {CHANNEL_NAME_BYTES}"
        raise RejectedError("bad_channel", detail)
    try:
        key.decode()
    except UnicodeDecodeError:
        raise RejectedError("bad_channel", "the key is not UTF-8") from None
