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
_USUAL_WORDS = 256  # that are undecided
_NO_HORIZONS = np.zeros(0, np.int64)


class Deadlines:
    """The horizons of the window's last words, and their marks.

    Attributes:
        overdue: The words before it have a horizon.
    """

    __slots__ = (
        *("_first", "_horizons", "_limit", "_mark_bits", "_timeline", "_window"),
        *("marks", "overdue"),
    )

    def __init__(self, window: Window, timeline: Timeline, tuning: Tuning) -> None:
        self._window, self._timeline = window, timeline
        self._limit = float(tuning.max_delay or math.inf)
        self._mark_bits = SIGNAL | (0 if tuning.ignore_markers else MARKER)
        self._first = self.overdue = 0
        self._horizons = _NO_HORIZONS
        self.marks: list[int] = []

    def update(self, first: int, now_ms: float) -> None:
        """Finds those of the words from `first` on, as known at `now_ms`."""
        window, timeline, bits = self._window, self._timeline, self._mark_bits
        codes, rows = window.context.codes[first - window.origin :], timeline.rows
        if not len(codes) <= len(self._horizons) <= _USUAL_WORDS:
            self._horizons = np.empty(max(len(codes), _USUAL_WORDS), np.int64)
        rows, horizons = rows[first - timeline.first :], self._horizons
        overdue, has_marks = _find(rows, codes, first, bits, self._limit, float(now_ms), horizons)
        self._first, self.overdue = first, first + overdue
        self.marks = (np.flatnonzero(codes & bits) + first).tolist() if has_marks else []

    def horizon(self, word: int) -> int:
        """NEVER if no word has come too late for it yet."""
        is_overdue = self.overdue > word >= self._first
        return int(self._horizons[word - self._first]) if is_overdue else NEVER

    def next_mark(self, word: int) -> int:
        """The first at or after the word."""
        at = bisect_left(self.marks, word)
        return self.marks[at] if at < len(self.marks) else NEVER

    def is_mark(self, word: int) -> bool:
        return self.next_mark(word) == word if self.marks else False

    def cut_short(self, words: int) -> list[int]:
        """The possible candidates that may see fewer than this many words."""
        if not (count := self.overdue - self._first):
            return []
        places = np.arange(self._first, self.overdue)
        codes = self._window.context.codes[places - self._window.origin]
        possible = codes & (CANDIDATE | UNPUNCTUATED) != 0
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
