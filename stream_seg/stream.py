"""The one path of a word, from a file, from Python or from Kafka. No I/O.

    message -> cleaner -> engine -> assembler -> boundaries and stories

Everything that comes out is a function of the messages and their timestamps. Time acts through
*alarms*: a silence, an expiry, a part that is due. Before a message is taken, the alarms that
precede its timestamp go off in order. `advance` sets off the same alarms without waiting for that
message, so a timer changes when events come and never what they are.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import TypeAlias, TypeVar

import msgspec

from stream_seg.engine import schema, snapshot
from stream_seg.engine.engine import Engine, EngineOwner, OnScores
from stream_seg.events import Boundary, Event, Story, Summary
from stream_seg.model.model import Model
from stream_seg.stories import StoryAssembler
from stream_seg.text.cleaning import Cleaner
from stream_seg.text.message import Message
from stream_seg.text.piece import Piece
from stream_seg.text.slices import SLICE_CHARACTERS, slices
from stream_seg.tuning import DEFAULT_TUNING, Tuning

T = TypeVar("T")
# Hears of an exception, with the offset of the message whose words it cost, if it cost any.
OnError: TypeAlias = Callable[[Exception, int | None], None]

PART_MS = 540_000  # the longest that a word waits for its record; a minute under what is promised
PART_BYTES = 32_000  # of lines as JSON: about 2,500 words
CHECK_CHARACTERS = 8000  # how much text passes between two looks at the size
UNDECIDED_CHARACTERS = 12_000  # only absurdly long words reach this before they are decided
HOLD_MS = 5000  # how long the cleaner may wait for a draft's final spelling
LINE_BATCH = 200  # decided words that are made into lines at once
FILE_BATCH = 1000  # messages


class ChannelStream(EngineOwner):
    """Cleans one channel's messages, segments them, and assembles its stories.

    Args:
        model: From `load_model`. Any number of streams can share one.
        tuning: Options that change the model's decisions.
        channel: Its name, which every id starts with, so that ids are unique across channels.
        silence_timeout: Close the story after so many seconds of timestamps with no word.
        expiry: Forget everything after so many seconds with no word. `word` starts again from 0.
        parts: Give a long story in parts, so that memory is bounded and no word waits ten minutes.
        on_scores: As for `Segmenter`.
        on_error: If given, an exception is passed to it and the stream goes on. A failure in
            the model costs the pending boundaries, but no word.

    >>> from stream_seg import Message, Piece, load_model
    >>> stream = ChannelStream(load_model(), channel="news-1")
    >>> first = Message("final", [Piece("Rail fares rise.", 0.0, 1.5)])
    >>> second = Message("final", [Piece("Buy a sofa.", 2.0, 3.0)], signal="break_start")
    >>> events = stream.push([first, first, second]) + stream.close()
    >>> [event.text for event in events if isinstance(event, Story)]
    ['Rail fares rise.', 'Buy a sofa.']
    """

    def __init__(
        self,
        model: Model,
        tuning: Tuning = DEFAULT_TUNING,
        *,
        channel: str = "",
        silence_timeout: float = math.inf,
        expiry: float = math.inf,
        parts: bool = True,
        on_scores: OnScores | None = None,
        on_error: OnError | None = None,
    ) -> None:
        self.model, self.tuning = model, tuning
        self.last_word_ms = self._clock_ms = -math.inf
        self._id_prefix = f"{channel}-" if channel else ""
        self._silence_ms, self._expiry_ms = silence_timeout * 1000, expiry * 1000
        self._parts, self._on_scores, self._on_error = parts, on_scores, on_error
        self._events: list[Event] = []
        self._forget()

    def _forget(self) -> None:
        self._engine = Engine(self.model, self.tuning, self._on_scores, self._id_prefix)
        self._cleaner, self._assembler = Cleaner(), StoryAssembler()
        self._engine.keep_from = self._unchecked = 0
        self._engine.shares_words = self._parts
        self._oldest_ms = math.inf  # of the first word that is in no record yet
        self._alarm_ms = -math.inf  # no alarm but the cleaner's comes sooner
        self._offset = math.nan
        self.is_expired = False

    @property
    def is_speaking(self) -> bool:
        """Whether a story is open."""
        return self.words > self._engine.decider.story.word

    @property
    def is_due(self) -> bool:
        """Whether `decide` may find events."""
        return self._engine.is_due(self._clock_ms)

    @property
    def wake_ms(self) -> float:
        """`advance` does nothing up to this timestamp."""
        held = self._clock_ms + HOLD_MS if self._cleaner.is_holding else math.inf
        return min(self._alarm_ms, self._engine.deadline_ms, held)

    def push(
        self,
        messages: Iterable[Message],
        timestamps: Iterable[float] | None = None,
        offsets: Iterable[int] | None = None,
    ) -> list[Event]:
        """Takes a batch of messages. Returns the boundaries and stories that they decide.

        Args:
            messages: In the order of their arrival. A live word is a batch of one.
            timestamps: When each was produced, in milliseconds since 1970. They give the stories'
                wall-clock times. One that runs backwards counts as the one before it.
            offsets: Each one's place in a log. Ids are then made from these, not from word counts.
        """
        for _ in self.add(messages, timestamps, offsets):
            pass
        return self.decide()

    def add(
        self,
        messages: Iterable[Message],
        timestamps: Iterable[float] | None = None,
        offsets: Iterable[int] | None = None,
    ) -> Iterator[None]:
        """The first half of `push`. It pauses now and then, to let a caller do other work.

        Call nothing else until it is exhausted.
        """
        # A keyword would double what `zip` costs, and most batches are of one word.
        sources = zip(messages, timestamps or _UNSTAMPED, offsets or _NO_OFFSETS)  # noqa: B905
        clock = self._clock_ms
        for message, timestamp, offset in sources:
            if timestamp > clock:
                if timestamp > self._alarm_ms or timestamp > clock + HOLD_MS:
                    self._sound_alarms(timestamp)
                    self.is_expired = False
                self._clock_ms = clock = timestamp
            if message.signal:  # held words were said before the cut
                for piece in self._cleaner.flush_before(message):
                    self._add(piece)
            try:
                pieces = self._cleaner.clean(message)
            except Exception as error:
                self._report(error, offset)
                continue
            if pieces is None:
                continue
            self._offset = offset
            if message.signal:
                self._engine.intake.signal = message.signal
            if message.meta is not None:
                self._assembler.set_meta(self.words, message.meta)
            for piece in pieces:
                if len(piece.text) > SLICE_CHARACTERS and self._parts:
                    for part in slices(piece):
                        if self._add(part):
                            yield
                elif self._add(piece):
                    yield

    def decide(self) -> list[Event]:
        """The second half of `push`. Called seldom, it gives the same events for less work."""
        if self._engine.is_due(self._clock_ms):
            self._decide(self._clock_ms)
        return self.take_events()

    def take_events(self) -> list[Event]:
        """The events that are decided and have not been returned yet."""
        events, self._events = self._events, []
        return events

    def advance(self, timestamp_ms: float) -> list[Event]:
        """Says that no message with an earlier timestamp will come. Returns what that decides."""
        self._sound_alarms(timestamp_ms)
        if self._engine.is_due(timestamp_ms):
            self._decide(timestamp_ms)
        return self.take_events()

    def skip_to(self, timestamp_ms: float) -> None:
        """Moves the clock on with no silence, as when a producer's clock has been set forward."""
        if -math.inf < self._clock_ms < timestamp_ms:
            self.last_word_ms += timestamp_ms - self._clock_ms
            self._clock_ms = timestamp_ms

    def open_story(self) -> Summary:
        """The story since the last confirmed boundary, as if it ended here."""
        return self._attempt(self._engine.open_story)

    def close(self) -> list[Event]:
        """Decides all that is pending, and gives the last story, whose `closed_by` is None."""
        self._release()
        if closed := self._close_story():
            self._assembler.boundary = None
            self._events.append(msgspec.structs.replace(closed[1], closed_by=None))
        return self.take_events()

    def snapshot(self) -> bytes:
        """All of its state, for `restore`. It holds the open story's text."""
        engine, assembler = self._engine, self._assembler
        engine.catch_up()
        self._add_lines(engine.decider.oldest)
        saved = schema.SavedStream(
            version=schema.VERSION,
            engine=snapshot.save(engine),
            cleaner=self._cleaner.state(),
            text=assembler.save(),
            clock_ms=self._clock_ms,
            last_word_ms=self.last_word_ms,
            oldest_ms=self._oldest_ms,
            last_offset=self._offset,
            unchecked_characters=self._unchecked,
        )
        return msgspec.msgpack.encode(saved)

    def restore(self, data: bytes) -> None:
        """Makes a new stream go on from a snapshot. Its model and tuning may be others."""
        saved = snapshot.decode_stream(data)
        snapshot.restore(self._engine, saved.engine)
        with snapshot.reading():
            self._assembler = StoryAssembler.restore(saved.text)
            self._cleaner = Cleaner.from_state(saved.cleaner)
        self._engine.keep_from = self._assembler.next_word
        self._clock_ms, self.last_word_ms = saved.clock_ms, saved.last_word_ms
        self._oldest_ms, self._offset = saved.oldest_ms, saved.last_offset
        self._unchecked = saved.unchecked_characters

    def _add(self, piece: Piece) -> bool:
        """Returns whether it took a while."""
        intake, clock, text = self._engine.intake, self._clock_ms, piece.text
        if intake.add(text, piece.start, piece.end, piece.speaker, clock, self._offset):
            self.last_word_ms = clock
            if self._oldest_ms > clock:
                self._oldest_ms = self._alarm_ms = clock
        self._unchecked += len(text) + 1
        if self._unchecked < CHECK_CHARACTERS or not self._parts:
            return False
        self._check_size()
        return True

    def _check_size(self) -> None:
        self._unchecked = 0
        self._decide(self._clock_ms)
        window = self._engine.decider.window
        undecided = window.spelt(self._engine.decider.oldest, window.end)
        if window.long_words and sum(map(len, undecided)) > UNDECIDED_CHARACTERS:
            self._decide(self._clock_ms, ended=True)
            self._add_lines(self.words, is_end=True)
        self._add_lines(self._engine.decider.oldest)
        if len(msgspec.json.encode(self._assembler.lines)) > PART_BYTES:
            self._send_part()

    def _sound_alarms(self, now_ms: float) -> None:
        if self.last_word_ms == -math.inf:
            self.last_word_ms = now_ms
        if self._cleaner.is_holding and now_ms > self._clock_ms + HOLD_MS:
            self._release()
        while True:
            quiet_ms = self._silence_ms if self.is_speaking else self._expiry_ms
            quiet, part = self.last_word_ms + quiet_ms, self._part_alarm()
            if (alarm := min(quiet, part)) >= now_ms:
                self._alarm_ms = alarm
                return
            if part < quiet:
                self._decide(part)
                if self._part_alarm() == part:
                    self._send_overdue_part(part)
            elif self.is_speaking:
                self._decide(quiet)
                self._events += self._close_story() or ()
            else:
                self._forget()
                self.last_word_ms, self.is_expired = now_ms, True

    def _part_alarm(self) -> float:
        is_timed = self._parts and self._oldest_ms > -math.inf
        return self._oldest_ms + PART_MS if is_timed else math.inf

    def _release(self) -> None:
        for piece in self._cleaner.flush():
            self._add(piece)

    def _send_overdue_part(self, now_ms: float) -> None:
        """A part ends with a whole line, unless the words of an unfinished one are overdue too."""
        self._add_lines(self._engine.decider.oldest)
        if not self._assembler.lines:
            self._add_lines(self._engine.decider.oldest, is_end=True)
        if not self._assembler.lines:
            self._decide(now_ms, ended=True)
            self._add_lines(self.words, is_end=True)
        self._send_part()

    def _send_part(self) -> None:
        summary = self.open_story()
        self._send(self._assembler.take_part(summary))

    def _close_story(self) -> tuple[Boundary, Story] | None:
        engine = self._engine
        self._decide(self._clock_ms, ended=True)
        if not (closing := self._attempt(engine.silence)):
            return None
        story = self._assembler.close(engine.decider, closing, engine.intake.marks)
        engine.start_afresh(self.words, self._id_prefix)
        engine.keep_from, self._oldest_ms = self.words, math.inf
        return closing, story

    def _decide(self, now_ms: float, ended: bool = False) -> None:
        self._attempt(lambda: self._engine.decide(self._publish, now_ms, ended))

    def _publish(self, boundaries: Sequence[Boundary]) -> None:
        decider, assembler = self._engine.decider, self._assembler
        for boundary in boundaries:
            self._events.append(boundary)
            if boundary.status == "confirmed":
                self._send(assembler.close(decider, boundary))
        if decider.confirmed.cursor.word - assembler.next_word > LINE_BATCH:
            self._add_lines(decider.oldest)

    def _send(self, story: Story) -> None:
        self._events.append(story)
        self._engine.keep_from = word = self._assembler.first_word
        timeline = self._engine.decider.timeline
        self._oldest_ms = timeline.timestamp_of(word) if word < self.words else math.inf

    def _add_lines(self, last: int, is_end: bool = False) -> None:
        self._assembler.add_lines(self._engine.decider, last, is_end)
        self._engine.keep_from = self._assembler.next_word

    def _attempt(self, action: Callable[[], T]) -> T:
        """After a failure it runs again, with no context left for the model to fail on."""
        try:
            return action()
        except Exception as error:
            self._report(error, math.nan)
        self._publish(self._engine.give_up())
        self._add_lines(self.words, is_end=True)
        self._engine.drop_context()
        return action()

    def _report(self, error: Exception, offset: float) -> None:
        if self._on_error is None:
            raise error
        self._on_error(error, None if math.isnan(offset) else int(offset))


_UNSTAMPED, _NO_OFFSETS = repeat(-math.inf), repeat(math.nan)


def read_events(
    messages: Iterable[Message], stream: ChannelStream, is_live: bool = False
) -> Iterator[Event]:
    """Runs a stream over a whole source. If `is_live`, no event waits for a later message."""
    source, size = iter(messages), 1 if is_live else FILE_BATCH
    while True:
        batch: list[Message] = []
        try:
            batch.extend(islice(source, size))
        except Exception:
            yield from stream.push(batch)  # what came before the damage still counts
            raise
        if len(batch) < size:
            break
        yield from stream.push(batch)
    for _ in stream.add(batch):
        pass
    yield from stream.close()


def read_stories(
    messages: Iterable[Message], stream: ChannelStream, is_live: bool = False
) -> Iterator[Story]:
    """The stories among `read_events`."""
    return (event for event in read_events(messages, stream, is_live) if isinstance(event, Story))
