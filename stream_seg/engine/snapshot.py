"""Converts an engine to its stored form and back."""

import contextlib
import math
import struct
from collections.abc import Iterator
from typing import TypeVar

import msgspec
import numpy as np

from stream_seg.engine import schema
from stream_seg.engine.decisions import Decider
from stream_seg.engine.engine import Engine
from stream_seg.engine.intake import SIGNALS, Intake
from stream_seg.engine.migration import from_version_1
from stream_seg.engine.open_story import OpenStory
from stream_seg.engine.peaks import Cursor
from stream_seg.engine.timeline import END, INDEX, OFFSET, START, TIMESTAMP, Timeline
from stream_seg.engine.window import Window
from stream_seg.errors import InputError
from stream_seg.events import Boundary
from stream_seg.text.codes import (
    LONGEST_PAUSE,
    NEW_VOICE,
    PAUSE_SHIFT,
    SIGNAL,
    SIGNAL_SHIFT,
    SPEAKER,
)
from stream_seg.text.words import shared_word

T = TypeVar("T")


def converted(value: object, shape: type[T]) -> T:
    """Copies fields by name, between a stored form and a working one."""
    return msgspec.convert(value, shape, from_attributes=True)


def save(engine: Engine) -> schema.SavedEngine:
    engine.catch_up()
    first = engine.trim()
    decider, intake = engine.decider, engine.intake
    confirmed, early = (converted(cursor, schema.SavedCursor) for cursor in decider.cursors)
    return schema.SavedEngine(
        version=schema.VERSION,
        window=_save_window(decider.window, first),
        timeline=_save_timeline(decider.timeline),
        story=converted(decider.story, schema.SavedStory),
        alerts=converted(decider.alerts, list[schema.SavedBoundary]) if decider.alerts else [],
        confirmed=confirmed,
        early=early,
        marks=intake.marks.encode(errors="replace").decode(),
        signal=intake.signal,
        last_end=None if math.isnan(last_end := decider.timeline.last_end) else last_end,
        last_speaker=intake.speaker,
        counted_words=engine.counted_words,
        unknown_words=engine.unknown_words,
    )


def decode(data: bytes) -> schema.SavedEngine:
    """A snapshot of any released version."""
    with reading():
        fields = msgspec.msgpack.decode(data)
        if isinstance(fields, list) and fields[:1] == [1]:
            return from_version_1(data)
        _check_version(fields["version"] if isinstance(fields, dict) else fields[0])
        return msgspec.convert(fields, schema.SavedEngine)


def decode_stream(data: bytes) -> schema.SavedStream:
    with reading():
        _check_version(msgspec.msgpack.decode(data, type=_Versioned).version)
        saved = msgspec.msgpack.decode(data, type=schema.SavedStream)
        window, text = saved.engine.window, saved.text
        end = window.origin + len(window.pauses)
        first = max(window.origin, end - len(saved.engine.timeline.starts) // 8, text.first_word)
        if not first <= text.next_word <= end:
            raise ValueError("its text and its window do not agree")
        return saved


class _Versioned(msgspec.Struct):
    version: int


def _check_version(version: int) -> None:
    if version > schema.VERSION:
        raise InputError(f"the saved state has version {version}; upgrade stream-seg to read it")


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """Whatever is wrong with stored bytes becomes one kind of error."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, struct.error) as error:
        raise InputError(f"the saved state is damaged: {error}") from error


def restore(engine: Engine, saved: schema.SavedEngine) -> None:
    """Puts the state into a new engine."""
    with reading():
        window = _open_window(saved.window, engine)
        timeline = _open_timeline(saved.timeline, window.end, engine.decider.timeline.id_prefix)
        story, alerts = converted(saved.story, OpenStory), converted(saved.alerts, list[Boundary])
        cursors = converted(saved.confirmed, Cursor), converted(saved.early, Cursor)
        # Kernels trust these indices.
        words = [cursor.word for cursor in cursors]
        if not (
            min(window.origin, timeline.first, story.word, story.counted) >= 0
            and max(window.origin, timeline.first) <= min(words)
            and max(*words, story.word + story.counted, *(a.word for a in alerts)) <= window.end
            and (timeline.end > timeline.first or story.word == window.end)
        ):
            raise ValueError("its parts do not agree")
    timeline.last_end = math.nan if saved.last_end is None else saved.last_end
    intake = Intake(window.end)
    intake.marks, intake.signal, intake.speaker = saved.marks, saved.signal, saved.last_speaker
    engine.counted_words, engine.unknown_words = saved.counted_words, saved.unknown_words
    parts = window, timeline, story, alerts, cursors
    engine.resume(intake, Decider(engine.model, engine.tuning, *parts))


def _save_window(window: Window, first: int) -> schema.SavedWindow:
    place = first - window.origin
    codes = window.context.codes[place:]
    signals = (codes & SIGNAL).nonzero()[0].tolist()
    return schema.SavedWindow(
        origin=first,
        words="\n".join(window.context.words[place:]),
        pauses=(codes >> PAUSE_SHIFT & LONGEST_PAUSE).astype(np.uint8).tobytes(),
        voices=np.packbits(codes & NEW_VOICE != 0).tobytes(),
        signals={first + at: SIGNALS[(codes[at] & SIGNAL) >> SIGNAL_SHIFT] for at in signals},
        long_words={at: word.encode(errors="replace") for at, word in window.long_words.items()},
    )


def _open_window(saved: schema.SavedWindow, engine: Engine) -> Window:
    # Shared, or each restored channel would hold its own copy of every word.
    words = list(map(shared_word, saved.words.split("\n"))) if saved.words else []
    if len(words) != len(saved.pauses):
        raise ValueError("its words and pauses do not agree")
    voices = np.unpackbits(np.frombuffer(saved.voices, np.uint8), count=len(words))
    bits = np.frombuffer(saved.pauses, np.uint8).astype(np.int64) << PAUSE_SHIFT
    bits |= voices.astype(np.int64) * (SPEAKER | NEW_VOICE)
    for at, signal in saved.signals.items():
        bits[at - saved.origin] |= SIGNALS.index(signal) << SIGNAL_SHIFT
    window = Window(engine.model, saved.origin)
    window.extend(words, bits)
    window.long_words = {at: word.decode() for at, word in saved.long_words.items()}
    return window


def _save_timeline(timeline: Timeline) -> schema.SavedTimeline:
    columns = np.ascontiguousarray(timeline.rows[: timeline.end - timeline.first].T, "<f8")
    return schema.SavedTimeline(
        starts=columns[START].tobytes(),
        ends=columns[END].tobytes(),
        timestamps=columns[TIMESTAMP].tobytes(),
        offsets=columns[OFFSET].tobytes(),
        first_index=int(columns[INDEX, 0]) if columns.size else 0,
        speakers=dict(timeline.speakers),
    )


def _open_timeline(saved: schema.SavedTimeline, end: int, id_prefix: str) -> Timeline:
    """Each word comes back as a piece of its own."""
    stored = saved.starts, saved.ends, saved.timestamps, saved.offsets
    columns = [np.frombuffer(column, "<f8") for column in stored]
    count = len(columns[0])
    timeline = Timeline(end - count, id_prefix)
    timeline.extend(bytearray(np.column_stack([np.ones(count), *columns, np.zeros(count)])), count)
    timeline.rows[:count][columns[3] == columns[3][:1], INDEX] += saved.first_index
    timeline.speakers = sorted(saved.speakers.items())
    return timeline
