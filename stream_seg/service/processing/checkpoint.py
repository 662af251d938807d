"""What a partition has yet to commit, and when each part falls due.

A channel's state is large, so it is not saved for every message. It is saved with each of its
events, when it appears or starts to speak, and when its oldest unsaved message has waited a
minute. The next task reads from the oldest unsaved message and rebuilds the rest, which cannot
double an event: every message that caused one is already in a saved state.
"""

import itertools
import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar, get_args

import msgspec

from stream_seg.events import Boundary, Event, Story
from stream_seg.formats.events import encode_event, encode_story
from stream_seg.service.processing.channel import Channel
from stream_seg.service.processing.dead_letters import DeadLetter
from stream_seg.text.message import MessageKind

SAVE_SECONDS = 60.0
GROUP_OFFSET_SECONDS, GROUP_OFFSET_MESSAGES = 1.0, 10_000
FLOWING_SECONDS = 3.0
SAVES_AT_ONCE = 50  # so that an event never waits behind a long transaction
# Channels that started together fall due together, and saving them all would make events late.
# So a partition makes this many such saves a second, or enough to get round in this many seconds.
SAVES_A_SECOND, SPREAD_SECONDS = 10, 120.0

E = TypeVar("E", Boundary, Story)

log = logging.getLogger(__name__)


class Output(NamedTuple, Generic[E]):
    channel: Channel
    event: E
    value: bytes  # its JSON


@dataclass(slots=True)
class Transaction:
    """In `states`, None is a tombstone. `claims` says whether a channel speaks here."""

    events: list[Output[Boundary]] = field(default_factory=list)
    stories: list[Output[Story]] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    states: dict[bytes, bytes | None] = field(default_factory=dict)
    claims: dict[bytes, bool] = field(default_factory=dict)
    resume: int = 0
    done: int = 0
    processed: int = 0
    group_offset: int | None = None  # given only now and then, as it takes two more requests


@dataclass(slots=True)
class Counts:
    """What a partition has done since the metrics last looked."""

    messages: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(get_args(MessageKind), 0)
    )
    words: int = 0
    unknown_words: int = 0
    resets: int = 0


class Checkpoint:
    """The next transaction.

    Attributes:
        position: The next offset to read.
        done: The `position` of the last transaction. Offsets below it are being replayed.
        processed: No message below this offset waits for its channel or for a decision.
    """

    def __init__(self, resume: int, done: int, has_stories: bool) -> None:
        self.position, self.done, self._has_stories = resume, done, has_stories
        self.counts = Counts()
        self._next = Transaction()
        self._unsaved: dict[Channel, tuple[int, float]] = {}  # from which offset, since when
        self._left_behind: dict[Channel, int] = {}  # saved with messages waiting from this offset
        self._due: dict[Channel, None] = {}
        self.processed = done
        self._next_saves_at = -math.inf
        self._group_offset = (-1, -math.inf)  # the last task may have left the group's behind

    def note_input(self, channel: Channel) -> None:
        """The channel has messages from `position` on that its saved state does not hold."""
        if channel not in self._unsaved:
            self._unsaved[channel] = (self.position, time.monotonic())

    def note_processed(self, offset: int) -> None:
        self.processed = max(self.processed, offset)

    def add_events(self, channel: Channel, events: Iterable[Event]) -> None:
        """With all else that has happened to the channel. Its state will be saved with them."""
        for event in events:
            self._due[channel] = None
            if isinstance(event, Boundary):
                self._next.events.append(Output(channel, event, _encode(channel, event)))
            elif self._has_stories:
                self._next.stories.append(Output(channel, event, _encode(channel, event)))
        if channel.failures:
            self._next.dead_letters += channel.failures
            self._due[channel], channel.failures = None, []
        if channel.is_claimed != channel.stream.is_speaking:
            channel.is_claimed = self._next.claims[channel.key] = not channel.is_claimed
            self._due[channel] = None

    def add_dead_letter(self, letter: DeadLetter) -> None:
        if letter.offset >= self.done:
            self._next.dead_letters.append(letter)

    def request_save(self, channel: Channel) -> None:
        self._due[channel] = None

    def needs_save(self, channel: Channel) -> bool:
        return channel in self._due

    def add_state(self, channel: Channel, value: bytes) -> None:
        self._forget(channel)
        self._next.states[channel.key] = value
        if channel.records:
            self._left_behind[channel] = channel.records[0].offset
            self.note_input(channel)

    def add_tombstone(self, key: bytes, channel: Channel | None) -> None:
        if channel:
            self._forget(channel)
        self._next.states[key], self._next.claims[key] = None, False

    def is_due(self, is_flowing: bool = False) -> bool:
        """Whether to commit. While messages flow, the group's offset waits for another reason."""
        urgent = self._due or self._next.dead_letters or self._next.states
        return bool(urgent or self._routine_saves() or self._is_group_offset_due(is_flowing))

    def backlog(self) -> int:
        """About how many records the next transaction has."""
        waiting = self._next
        return (
            len(waiting.events) + len(waiting.stories) + len(waiting.dead_letters) + len(self._due)
        )

    def channels_to_save(self, is_leaving: bool) -> list[Channel]:
        if is_leaving:  # one whose messages are waiting would never be done
            overdue = [c for c in self._overdue(0.0) if c not in self._left_behind]
        elif overdue := self._routine_saves():
            a_second = max(len(self._unsaved) / SPREAD_SECONDS, SAVES_A_SECOND)
            self._next_saves_at = time.monotonic() + len(overdue) / a_second
        return list(self._due | dict.fromkeys(overdue))

    def take_transaction(self, is_leaving: bool) -> Transaction:
        taken, self._next = self._next, Transaction()
        taken.done = self.done = max(self.done, self.position)
        taken.processed = self.processed
        oldest, _ = next(iter(self._unsaved.values()), (self.position, 0.0))
        taken.resume = min([oldest, *self._left_behind.values()])
        if is_leaving or self._is_group_offset_due():
            taken.group_offset = self.processed
            self._group_offset = (self.processed, time.monotonic())
        return taken

    def _forget(self, channel: Channel) -> None:
        self._unsaved.pop(channel, None)
        self._left_behind.pop(channel, None)
        self._due.pop(channel, None)

    def _routine_saves(self) -> list[Channel]:
        return self._overdue(SAVE_SECONDS) if time.monotonic() >= self._next_saves_at else []

    def _overdue(self, seconds: float) -> list[Channel]:
        before, found = time.monotonic() - seconds, []
        for channel, (_, since) in itertools.islice(self._unsaved.items(), SAVES_AT_ONCE):
            if since > before:
                break
            if not channel.is_busy:
                found.append(channel)
        return found

    def _is_group_offset_due(self, is_flowing: bool = False) -> bool:
        offset, when = self._group_offset
        is_old = time.monotonic() - when > (FLOWING_SECONDS if is_flowing else GROUP_OFFSET_SECONDS)
        return self.processed > offset + (0 if is_old else GROUP_OFFSET_MESSAGES)


def _encode(channel: Channel, event: Event) -> bytes:
    try:
        return _encoded(channel, event)
    except Exception:  # it would fail again on every replay, and the title is all that can
        log.exception("a story goes out with no title", extra={"channel": channel.name})
    replace = msgspec.structs.replace
    if isinstance(event, Boundary):
        return _encoded(channel, replace(event, ended=replace(event.ended, lead="")))
    return _encoded(channel, replace(event, lead=""))


def _encoded(channel: Channel, event: Event) -> bytes:
    names = channel.name, channel.config.model.id
    return (
        encode_event(event, *names) if isinstance(event, Boundary) else encode_story(event, *names)
    )
