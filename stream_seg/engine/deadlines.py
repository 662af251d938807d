"""Bounds the delay: finds how many words a decision about each word may see.

That number is the word's *horizon*. It is the index of the first later word that comes too late:

- more than `max_delay` after it on the feed's clock;
- more than `max_delay` after it by the messages' timestamps, if the feed has no times or has
  paused. While a timed feed flows only its own clock counts, so a file gives the same events;
- MARK_WORDS or MARK_SECONDS after a *mark* (a ">>>" or a signal) at or after the word. A mark
  needs no model, but everything before it must be decided first.

The present time stands in for the timestamp of the word that has yet to come. So a timer only
decides sooner what that word would decide anyway.
"""

import math
from bisect import bisect_left

import numpy as np

from stream_seg.engine.timeline import ELAPSED, START, TICKS, TIMESTAMP, Timeline
from stream_seg.engine.window import Window
from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.text.codes import CANDIDATE, MARKER, SIGNAL, UNPUNCTUATED, Codes
from stream_seg.tuning import Tuning

MARK_WORDS = 23
MARK_SECONDS = 10.0
PAUSE_SHARE = 0.1  # of the limit: so long a gap between timestamps is a pause in the feed
NEVER = 1 << 60


class Deadlines:
    """The horizons of the words from `first` to the window's end, as known at `now_ms`."""

    __slots__ = ("_codes", "_first", "_horizons", "_limit", "_timeline", "marks", "overdue")

    def __init__(
        self, window: Window, timeline: Timeline, first: int, tuning: Tuning, now_ms: float
    ) -> None:
        self._timeline, self._first, self._limit = timeline, first, tuning.max_delay or math.inf
        self._codes = window.context.codes[first - window.origin :]
        self._horizons = np.empty(len(self._codes), np.int64)
        rows = timeline.rows[first - timeline.first :]
        bits = SIGNAL | (0 if tuning.ignore_markers else MARKER)
        limits = float(self._limit), float(now_ms)
        overdue, has_marks = _find(rows, self._codes, first, bits, *limits, self._horizons)
        self.overdue = first + overdue  # the words before it have a horizon
        self.marks: list[int] = []
        if has_marks:
            self.marks = (np.flatnonzero(self._codes & bits) + first).tolist()

    def horizon(self, word: int) -> int:
        """NEVER if no word has come too late for it yet."""
        is_overdue = self._first <= word < self.overdue
        return int(self._horizons[word - self._first]) if is_overdue else NEVER

    def next_mark(self, word: int) -> int:
        """The first at or after the word."""
        at = bisect_left(self.marks, word)
        return self.marks[at] if at < len(self.marks) else NEVER

    def is_mark(self, word: int) -> bool:
        return bool(self.marks) and self.next_mark(word) == word

    def cut_short(self, words: int) -> list[int]:
        """The possible candidates that may see fewer than this many words."""
        if not (count := self.overdue - self._first):
            return []
        places = np.arange(self._first, self.overdue)
        possible = self._codes[:count] & (CANDIDATE | UNPUNCTUATED) != 0
        return places[possible & (self._horizons[:count] - places < words)].tolist()  # type: ignore[no-any-return]

    def limit(self, word: int) -> float:
        """No deadline of the word, or of a later one, passes in fewer seconds."""
        is_marked = self.marks and self.marks[-1] >= word
        return min(self._limit, MARK_SECONDS) if is_marked else self._limit

    def waited(self, word: int, horizon: int) -> float:
        """How many seconds a decision about the word waited, if its horizon decided it."""
        if (mark := self.next_mark(word)) >= horizon:
            return self._limit
        is_counted = horizon == mark + MARK_WORDS
        seconds = self._timeline.seconds_between(word, horizon - 1 if is_counted else mark) or 0.0
        return min(self._limit, seconds + (0.0 if is_counted else MARK_SECONDS))


@kernel
def _find(
    rows: Array,
    codes: Codes,
    first: int,
    mark_bits: int,
    limit: float,
    now_ms: float,
    horizons: Array,
) -> tuple[int, bool]:
    """Fills `horizons`. Returns how many words have one, and whether any word is a mark."""
    count, later = len(codes), 0
    for at in range(count):
        later = max(later, at + 1)
        while later <= count and not _is_late(rows, at, later, count, limit, now_ms):
            later += 1
        horizons[at] = first + later if later <= count else NEVER
    horizon, overdue, has_marks = NEVER, 0, False
    for at in range(count - 1, -1, -1):
        if codes[at] & mark_bits:
            has_marks = True
            for later in range(at + 1, min(at + MARK_WORDS, count) + 1):
                is_counted = later == at + MARK_WORDS and later < count
                if is_counted or _is_late(rows, at, later, count, MARK_SECONDS, now_ms):
                    horizon = min(horizon, first + later)
                    break
        horizons[at] = horizon = min(horizon, horizons[at])
        overdue += horizon != NEVER
    return overdue, has_marks


@kernel
def _is_late(rows: Array, at: int, later: int, count: int, limit: float, now_ms: float) -> bool:
    if later < count and rows[later, ELAPSED] - rows[at, ELAPSED] > limit * TICKS:
        return True
    timestamp = rows[later, TIMESTAMP] if later < count else now_ms
    has_paused = timestamp - rows[later - 1, TIMESTAMP] > PAUSE_SHARE * limit * 1000
    is_untimed = math.isnan(rows[later - 1, START])
    return bool(timestamp - rows[at, TIMESTAMP] > limit * 1000 and (has_paused or is_untimed))
