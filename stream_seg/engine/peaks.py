"""Follows one head's scores, and says when each peak is decided."""

import math
from bisect import bisect_left, bisect_right
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from stream_seg.engine.deadlines import MARK_WORDS, NEVER, Deadlines
from stream_seg.engine.loops import score_without_loop
from stream_seg.engine.window import Window
from stream_seg.model.head import LONGEST_RADIUS, REACH, Head, is_peak

# A decision position: the length of stream at which something is decided, and then -1. If a
# deadline decides it, its word stands in place of the -1. Events are made in this order.
Position: TypeAlias = tuple[float, float]
AT_THE_END: Position = (math.inf, -1)


class Peak(NamedTuple):
    position: Position
    word: int
    q: float | None  # None for a mark


class Cursor(msgspec.Struct):
    """How far a head has got."""

    word: int  # every word before it is decided
    clear_of_peak: int = 0  # the words before it are too near the last peak to be one
    clear_of_deadline: int = 0  # the words before it were decided on fewer words, so are no rivals


class PeakPicker:
    """Holds the *rivals*: the candidates that pass the head's gate, with q once it is known."""

    __slots__ = (
        *("_agenda", "_cut_window", "_deadlines", "_lag", "_lookahead", "_q", "_rivals"),
        *("_searched", "_window", "cursor", "head", "threshold"),
    )

    def __init__(
        self, head: Head, threshold: float, window: Window, deadlines: Deadlines, cursor: Cursor
    ) -> None:
        self.head, self.threshold, self.cursor, self._window = head, threshold, cursor, window
        self._deadlines, self._lookahead, model = deadlines, head.scorer.lookahead, window.model
        gated = model.early.scorer.lookahead if model.early and head is not model.early else 0
        self._lag = gated or model.statistics.candidate_lag + 1  # until a rival is known
        self._searched = cursor.word - head.radius
        self._rivals: list[int] = []
        self._q: list[float] = []
        self._agenda: list[int] = []  # the words that may be peaks, last first
        self._cut_window: Window | None = None

    def update(self, ended: bool) -> None:
        """Takes in the window's new rivals, and scores those that have enough words after them."""
        window, head, rivals, scores = self._window, self.head, self._rivals, self._q
        if stale := bisect_left(rivals, self.cursor.word - head.radius, 0, len(scores)):
            del rivals[:stale], scores[:stale]
        searched, origin = window.end if ended else window.end - self._lag + 1, window.origin
        if searched > self._searched:
            for place in window.candidates(self._searched, searched, head.gate).tolist():
                rivals.append(place + origin)
            self._searched = searched
        ready = bisect_right(rivals, window.end - (0 if ended else self._lookahead))
        if ready > len(scores):
            places = np.array([word - origin for word in rivals[len(scores) : ready]])
            scores += window.scores(head, places).tolist()
        agenda, deadlines = rivals[len(scores) :], self._deadlines
        for at, q in enumerate(scores):
            if q > self.threshold or deadlines.horizon(rivals[at]) < rivals[at] + self._lookahead:
                agenda.append(rivals[at])
        agenda += deadlines.marks + deadlines.cut_short(self._lag)
        agenda.sort(reverse=True)
        self._agenda = agenda

    def known_scores(self) -> dict[int, float]:
        """By word. They include all that the last `update` worked out."""
        return dict(zip(self._rivals, self._q, strict=False))

    def position(self, word: int) -> Position:
        """When a peak at the word is decided."""
        length = NEVER if self._deadlines.is_mark(word) else self.length_to_decide(word)
        if (horizon := self._deadlines.horizon(word)) < length:
            return horizon, word
        return (length, -1) if length <= self._window.end else AT_THE_END

    def window_at(self, position: Position) -> Window:
        """The window that a decision at this position may see."""
        length, word = position
        if word < 0:
            return self._window
        first, cut = max(int(word) - REACH - LONGEST_RADIUS, self._window.origin), self._cut_window
        if cut is None or cut.end != length or cut.origin > first:
            cut = self._cut_window = self._window.between(first, int(length))
        return cut

    def next_peak(self, now: Position) -> Peak | None:
        """The first peak that is decided by `now`. The cursor moves up to it."""
        agenda, deadlines, cursor = self._agenda, self._deadlines, self.cursor
        while agenda:
            word = agenda[-1]
            is_mark = deadlines.is_mark(word)
            if word >= cursor.word and (is_mark or word >= cursor.clear_of_peak):
                cursor.word, position = word, self.position(word)
                if position > now:
                    return None
                q = None if is_mark else self._score_if_peak(word, position)
                if is_mark or q is not None:
                    return Peak(position, word, q)
                self._pass(word, position)
            agenda.pop()
        cursor.word = max(cursor.word, self._searched, deadlines.overdue)
        return None

    def pass_peak(self, peak: Peak) -> None:
        self._pass(peak.word, peak.position)
        self.cursor.clear_of_peak = peak.word + 1 + self.head.radius

    def rest(self) -> int:
        """Returns the shortest stream that can decide a peak, if no deadline passes."""
        self._cut_window, first, near = None, self.cursor.word, self.cursor.clear_of_peak
        word = first if first > near else near
        if word >= self._searched:  # it is no known rival
            word = self._window.next_possible(word)
        length = self.length_to_decide(word)
        if self._deadlines.marks:
            return min(length, self._deadlines.next_mark(first) + MARK_WORDS + 1)
        return length

    def length_to_decide(self, word: int) -> int:
        """Once all the word's rivals are known and scored. It never falls as the word rises."""
        edge = word + self.head.radius
        within = bisect_right(self._rivals, edge)
        last = self._rivals[within - 1] if within and self._rivals[within - 1] > word else word
        scored, known = last + self._lookahead, edge + self._lag
        return scored if scored > known else known

    def _pass(self, word: int, position: Position) -> None:
        self.cursor.word = word + 1
        if position[1] >= 0:
            self.cursor.clear_of_deadline = word + 1

    def _score_if_peak(self, word: int, position: Position) -> float | None:
        head, edge = self.head, word + self.head.radius
        if self._deadlines.next_mark(word) < min(edge + 1, position[0]):
            return None
        if position[1] < 0:
            first = bisect_left(
                self._rivals, max(self.cursor.clear_of_deadline, word - head.radius)
            )
            last = bisect_right(self._rivals, edge)
            rivals, scores = self._rivals[first:last], self._q[first:last]
        else:
            window = self.window_at(position)
            places = window.candidates(word, edge + 1, head.gate)
            rivals = (places + window.origin).tolist()
            if word not in rivals:
                return None
            scores = window.scores(head, places).tolist()
        at = bisect_left(rivals, word)
        if scores[at] <= self.threshold or not is_peak(rivals, scores, at, head.radius):
            return None
        unlooped = score_without_loop(self.window_at(position), head, word)
        return scores[at] if unlooped is None or unlooped > self.threshold else None
