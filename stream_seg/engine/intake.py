"""Stores arriving words with as little work as can be, until a decision needs them."""

import math
import struct
from typing import get_args

from stream_seg.text.codes import SIGNAL_SHIFT
from stream_seg.text.gaps import change_of_speaker
from stream_seg.text.message import Signal
from stream_seg.text.words import is_lone_word, split_words

SIGNALS: tuple[Signal | None, ...] = (None, *get_args(Signal))
MOST_MARKS = 2000  # characters with no letter that may wait for a word

# Words, start, end, timestamp, offset, and the bits for the first word's code. NaN is "unknown".
pack_piece = struct.Struct("6d").pack


class Intake:
    """The words that no decision has seen yet, and what must happen before one can be made.

    Attributes:
        words: The length of the stream.
        marks: Text with no letter, such as ">>", that waits for the next word.
        signal: A signal that waits for the next word.
        speaker: The last name that was given.
        is_due: Whether the words and their times may decide something.
    """

    __slots__ = (
        *("_clock", "_pieces", "_speakers", "_waiting", "_wake_seconds", "_wake_words"),
        *("is_due", "marks", "signal", "speaker", "words"),
    )

    def __init__(self, words: int = 0) -> None:
        self.words, self.marks = words, ""
        self.speaker: str | None = None
        self.signal: Signal | None = None
        self._waiting: list[str] = []
        self._pieces = bytearray()
        self._speakers: list[tuple[int, str]] = []
        self._wake_words, self._wake_seconds, self._clock = 0, math.inf, math.inf
        self.is_due = True

    def add(
        self,
        text: str,
        start: float | None,
        end: float | None,
        speaker: str | None,
        timestamp_ms: float = math.nan,
        offset: float = math.nan,
    ) -> int:
        """Returns the number of words."""
        if self.marks or not (
            (text.isalnum() and text.isascii()) or (" " not in text and is_lone_word(text))
        ):
            self.is_due |= ">>>" in self.marks
            found, marks = split_words(text, self.marks)
            self.marks = marks and marks[-MOST_MARKS:]
            if not (count := len(found)):
                return 0
            self._waiting += found
        else:
            self._waiting.append(text)
            count = 1
        bits = 0
        if speaker is not None and speaker != self.speaker:
            self.speaker, bits = change_of_speaker(self.speaker, speaker)
            self._speakers.append((self.words, self.speaker))
        if self.signal or ">>>" in text:
            bits |= SIGNALS.index(self.signal) << SIGNAL_SHIFT
            self.signal, self.is_due = None, True
        if end is None:
            end = math.nan
        if start is None:
            start = math.nan
        else:
            # At least as far as the timeline will find that the clock has run.
            before = self._clock
            self._clock = clock = end if end > start else start
            self._wake_seconds -= clock - (before if before < start else start)
        self._pieces += pack_piece(count, start, end, timestamp_ms, offset, bits)
        self.words = words = self.words + count
        if words >= self._wake_words or not self._wake_seconds >= 0.0:
            self.is_due = True
        return count

    def sleep(self, words: int, seconds: float = math.inf, clock: float = math.inf) -> None:
        """Nothing is due until the stream has `words`, or its clock is `seconds` past `clock`."""
        self._wake_words, self._wake_seconds, self._clock = words, seconds, clock
        self.is_due = self.words >= words or not seconds >= 0

    def take(self) -> tuple[list[str], bytearray, list[tuple[int, str]]]:
        """Hands over the waiting words, their packed pieces and the changes of speaker."""
        taken = self._waiting, self._pieces, self._speakers
        self._waiting, self._pieces, self._speakers = [], bytearray(), []
        return taken
