"""When each recent word was said, by whom, and in which message it came."""

import math
from bisect import bisect_right
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from stream_seg.engine.window import SPARE_WORDS
from stream_seg.jit import kernel, plain_or_compiled
from stream_seg.model.arrays import Array
from stream_seg.text import gaps, piece
from stream_seg.text.codes import Codes

# The columns of a timeline. ELAPSED adds up the forward steps of the feed's clock, so that a clock
# that restarts cannot put a deadline off. INDEX counts the earlier words of the same message.
START, END, TIMESTAMP, OFFSET, INDEX, ELAPSED = range(6)
# Times are kept to the microsecond, so that it does not matter how words were grouped into pieces.
TICKS = 1e6
_LONGEST_STEP = 1e5  # seconds; so that sums of ticks stay exact

_word_start = plain_or_compiled(piece.word_start)
_pause_bits = plain_or_compiled(gaps.pause_bits)
_NO_ROWS = np.empty((0, 6))
_word_of = itemgetter(0)


class WordTime(NamedTuple):
    id: str
    start: float | None
    end: float | None
    timestamp_ms: int | None


class Timeline:
    """A row for each word from `first` to `end`, and `room` for more.

    NaN stands for a time or an offset that is unknown. `last_end` is that of the last piece.
    """

    __slots__ = ("end", "first", "id_prefix", "last_end", "room", "rows", "speakers")

    def __init__(self, first: int, id_prefix: str) -> None:
        self.first, self.end, self.room = first, first, 0
        self.id_prefix, self.rows, self.last_end = id_prefix, _NO_ROWS, math.nan
        self.speakers: list[tuple[int, str]] = []  # each with the first word that it says

    def extend(self, pieces: bytearray, words: int) -> Codes:
        """Adds the words of packed pieces. Returns the bits that these give each word's code."""
        held, bits = self.end - self.first, np.zeros(words, np.int64)
        if words > self.room:
            self.room = words + SPARE_WORDS
            old, self.rows = self.rows, np.empty((held + self.room, 6))
            self.rows[:held] = old[:held]
        self.last_end = _fill_rows(np.frombuffer(pieces), self.last_end, self.rows, held, bits)
        self.end, self.room = self.end + words, self.room - words
        return bits

    def time_of(self, word: int) -> WordTime:
        """The id is that of a boundary at the word: unique, and the same on every replay."""
        start, end, timestamp, offset, index, _ = self.rows[word - self.first].tolist()
        name = str(word) if math.isnan(offset) else f"{offset:.0f}-{index:.0f}"
        return WordTime(self.id_prefix + name, known(start), known(end), known_ms(timestamp))

    def end_of(self, word: int) -> float | None:
        return known(self.rows.item(word - self.first, END))

    def timestamp_of(self, word: int) -> float:
        return self.rows.item(word - self.first, TIMESTAMP)

    def elapsed(self, first: int, last: int) -> float:
        """The seconds that the feed's clock has run from one word to another."""
        rows, origin = self.rows, self.first
        ticks: float = rows.item(last - origin, ELAPSED) - rows.item(first - origin, ELAPSED)
        return ticks / TICKS

    def seconds_between(self, first: int, last: int) -> float | None:
        """By the feed's clock or, from a word with no time, by the messages' timestamps."""
        if math.isnan(self.rows.item(first - self.first, START)):
            return known((self.timestamp_of(last) - self.timestamp_of(first)) / 1000)
        return self.elapsed(first, last)

    def speaker_of(self, word: int) -> str | None:
        changes = bisect_right(self.speakers, word, key=_word_of)
        return self.speakers[changes - 1][1] if changes else None

    def drop_before(self, word: int) -> None:
        if word > self.first:
            self.rows, self.first = self.rows[word - self.first :], word
            if changes := bisect_right(self.speakers, word, key=_word_of):
                del self.speakers[: changes - 1]


def known(seconds: float) -> float | None:
    return seconds if math.isfinite(seconds) else None


def known_ms(timestamp: float) -> int | None:
    return int(timestamp) if math.isfinite(timestamp) else None


@kernel
def _fill_rows(pieces: Array, last_end: float, rows: Array, held: int, bits: Codes) -> float:
    """Returns the last piece's end. `pieces` has six numbers for each, as Intake packs them."""
    at = held
    for own in range(0, len(pieces), 6):
        count, start, end = int(pieces[own]), pieces[own + 1], pieces[own + 2]
        bits[at - held], last_end = int(pieces[own + 5]) | _pause_bits(last_end, start), end
        begins = np.rint(start * TICKS)
        for index in range(count):
            ends = np.rint(_word_start(start, end, count, index + 1) * TICKS)
            rows[at, START] = begins / TICKS
            rows[at, END] = ends / TICKS if math.isfinite(start) else end
            rows[at, TIMESTAMP], rows[at, OFFSET] = pieces[own + 3], pieces[own + 4]
            rows[at, INDEX] = rows[at, ELAPSED] = 0
            if at:
                if rows[at - 1, OFFSET] == rows[at, OFFSET]:
                    rows[at, INDEX] = rows[at - 1, INDEX] + 1
                step = rows[at, START] - rows[at - 1, START]
                step = _LONGEST_STEP if step > _LONGEST_STEP else step
                ticks = np.rint(step * TICKS) if step > 0 else 0.0
                rows[at, ELAPSED] = rows[at - 1, ELAPSED] + ticks
            at, begins = at + 1, ends
    return last_end
