"""Turns peaks into events: story lengths, signals, early alerts and their outcomes.

Every event has a decision position, and events are made in the order of their positions. So they
do not depend on how the stream was cut into calls.
"""

import math

from msgspec.structs import replace

from stream_seg.engine.deadlines import Deadlines
from stream_seg.engine.intake import SIGNALS
from stream_seg.engine.open_story import OpenStory, add_kinds
from stream_seg.engine.peaks import Cursor, Peak, PeakPicker, Position
from stream_seg.engine.timeline import Timeline, known_ms
from stream_seg.engine.window import Window
from stream_seg.events import Boundary, Reason, Status, Summary
from stream_seg.model.head import Head
from stream_seg.model.model import Model
from stream_seg.text.codes import SIGNAL, SIGNAL_SHIFT
from stream_seg.text.words import join_words, without_speaker_marks
from stream_seg.tuning import Tuning

OPENING_WORDS = 8
EVIDENCE = 6
FURTHEST_MOVE = 20  # of a boundary from its early alert
CUT_SEARCH = 40  # a story that is too long is cut at a sentence start this near its limit
LONGEST_BREAK = 1200  # words; after that, a signalled break whose end was lost may be cut
_UNDECIDED = ((math.inf, math.inf), math.inf)


class Decider:
    """The open story, the early alerts that await an outcome, and a peak picker for each head."""

    __slots__ = (
        *("_deadlines", "_events", "_model", "_move", "_tuning", "_unclassified"),
        *("alerts", "confirmed", "early", "story", "timeline", "window"),
    )

    def __init__(
        self,
        model: Model,
        tuning: Tuning,
        window: Window,
        timeline: Timeline,
        story: OpenStory,
        alerts: list[Boundary],
        cursors: tuple[Cursor, Cursor] | None = None,
    ) -> None:
        """With no cursors, every word in the window counts as decided."""

        def picker(head: Head, cursor: Cursor) -> PeakPicker:
            threshold = tuning.threshold(head.threshold)
            return PeakPicker(head, threshold, window, self._deadlines, cursor)

        self._model, self._tuning = model, tuning
        self._deadlines = Deadlines(window, timeline, tuning)
        self.window, self.timeline, self.story, self.alerts = window, timeline, story, alerts
        confirmed, early = cursors or (Cursor(window.end), Cursor(window.end))
        self.confirmed = picker(model.confirmed, confirmed)
        self.early = picker(model.early, early) if model.early and tuning.early_alerts else None
        self._events: list[Boundary] = []  # added one by one, so that a failure loses none
        self._unclassified: list[tuple[Summary, int]] = []
        # Within the radius, no other boundary can arise at the alert's word and take its id.
        self._move = min(FURTHEST_MOVE, model.confirmed.radius)

    @property
    def cursors(self) -> tuple[Cursor, Cursor]:
        return self.confirmed.cursor, (self.early or self.confirmed).cursor

    @property
    def decided(self) -> int:
        """No event can come at an earlier word."""
        word = self.confirmed.cursor.word
        if self.early:
            word = min(word, self.early.cursor.word)
        if self._tuning.max_words is None:
            return word
        first = max(self.story.word, self.timeline.first, self.window.origin)
        return int(min(word, max(self._limit() - CUT_SEARCH, first)))

    @property
    def oldest(self) -> int:
        """The first word whose deadline still matters."""
        if self.alerts:
            return min(max(self.alerts[0].word, self.timeline.first), self.decided)
        return self.decided

    def update(self, now_ms: float, ended: bool) -> None:
        """Scores all that the window allows."""
        window = self.window
        window.settle(ended)
        window.add_early_scores(ended)
        self._deadlines.update(self.oldest, now_ms)
        if self.early:
            self.early.update(ended)
        self.confirmed.update(ended)

    def decide(self, ended: bool) -> None:
        """Makes every event that is decided. Call `update` first."""
        now = (math.inf if ended else self.window.end, math.inf)
        while self.early and (peak := self.early.next_peak(now)):
            self.early.pass_peak(peak)
            self._confirm(peak.position)
            self._alert(self.early, peak)
        self._confirm(now)
        if self._unclassified:
            add_kinds(self._unclassified, self.window)
            self._unclassified = []
        self.story.count_up_to(self.decided, self.window, self._model)

    def take_events(self) -> list[Boundary]:
        events, self._events = self._events, []
        return events

    def rest(self) -> tuple[int, int, float]:
        """What the next event waits for: a length of stream, or a word's deadline in seconds."""
        length, word = self.confirmed.rest(), self.confirmed.cursor.word
        if self._tuning.max_words is not None:
            limit = int(self._limit())
            length, word = min(length, self.confirmed.length_to_decide(limit)), min(word, limit)
        if self.early:
            length, word = min(length, self.early.rest()), min(word, self.early.cursor.word)
        if self.alerts:
            alert = self.alerts[0].word
            length = min(length, self.confirmed.length_to_decide(alert + self._move))
            word = min(word, max(alert, self.timeline.first))
        return length, word, self._deadlines.limit(word)

    def summary(self, story: OpenStory, word: int, window: Window, may_wait: bool) -> Summary:
        """Its kind is read from `window`. If it `may_wait`, that is done at the end of `decide`."""
        end = self.timeline.end_of(word - 1) if word > story.word else None
        summary = story.summary(word, end, self.window, self._model)
        if may_wait:
            self._unclassified.append((summary, word))
        else:
            add_kinds([(summary, word)], window)
        return summary

    def _limit(self) -> float:
        """Where the open story grows too long. A limit given on a restore may have passed."""
        most = self._tuning.max_words
        return math.inf if most is None else max(self.story.word + most, self.timeline.first + 1)

    def _confirm(self, now: Position) -> None:
        picker = self.confirmed
        while True:
            peak, limit = picker.next_peak(now), self._limit()
            if not (peak or self.alerts or limit < self.window.end):
                return
            at_peak = (peak.position, peak.word) if peak else _UNDECIDED
            at_limit = (
                (picker.position(int(limit)), limit) if limit < self.window.end else _UNDECIDED
            )
            at_expiry = self._expiry() if self.alerts else _UNDECIDED
            first = min(at_peak, at_limit, at_expiry)
            if first is _UNDECIDED or first[0] > now:
                return
            if peak and first is at_peak:
                picker.pass_peak(peak)
                self._at_peak(peak)
            elif first is at_limit:
                self._open(self._at_limit(int(limit), first[0]))
            else:
                self.retract(first[0][0])

    def _expiry(self) -> tuple[Position, float]:
        """When no boundary can any longer confirm the oldest alert, or its deadline passes."""
        word = self.alerts[0].word
        position = self.confirmed.position(word + self._move)
        if word < self._deadlines.overdue:
            position = min(position, (self._deadlines.horizon(word), word))
        return position, word + self._move

    def retract(self, length: float) -> None:
        alert = self.alerts.pop(0)
        delay = max(int(min(length, self.window.end)) - alert.word, alert.delay_words)
        self._events.append(replace(alert, status="retracted", delay_words=delay, decided_ms=None))

    def _at_peak(self, peak: Peak) -> None:
        code = self.window.context.codes.item(peak.word - self.window.origin)
        signal = SIGNALS[(code & SIGNAL) >> SIGNAL_SHIFT]
        if peak.word > self.story.word and (signal or self._may_cut(self.story, peak.word)):
            reason: Reason = "signal" if signal else "marker" if peak.q is None else "topic"
            event = self._event("confirmed", reason, self.confirmed, peak, self.story)
            self._open(self._under_its_alert(event))
            self.story.signal = signal
        elif signal:
            self.story.signal = signal

    def _alert(self, picker: PeakPicker, peak: Peak) -> None:
        """A mark needs none, as it is confirmed as soon."""
        story = self.story
        if self.alerts and self.alerts[-1].word > story.word:
            story = _opened_by(self.alerts[-1])
        if peak.q is not None and self._may_cut(story, peak.word):
            self.alerts.append(self._event("provisional", "topic", picker, peak, story))
            self._events.append(self.alerts[-1])

    def _may_cut(self, story: OpenStory, word: int) -> bool:
        shortest = LONGEST_BREAK if story.signal == "break_start" else self._tuning.min_words
        return word - story.word >= max(shortest, 1)

    def _under_its_alert(self, boundary: Boundary) -> Boundary:
        """With the id of its early alert, if it had one."""
        if not self.alerts:
            return boundary
        alert = min(self.alerts, key=lambda alert: abs(alert.word - boundary.word))
        if abs(alert.word - boundary.word) > (self._move if boundary.reason == "topic" else 0):
            return boundary
        self.alerts.remove(alert)
        return replace(boundary, id=alert.id)

    def _open(self, boundary: Boundary) -> None:
        self.story = _opened_by(boundary)
        self._events.append(boundary)

    def _at_limit(self, limit: int, position: Position) -> Boundary:
        window, story = self.confirmed.window_at(position), self.story
        shortest = max(self._tuning.min_words, (limit - story.word + 1) // 2)
        first = max(limit - CUT_SEARCH, story.word + shortest, self.timeline.first + 1)
        places = window.candidates(first, limit + 1)
        word = int(places[-1]) + window.origin if len(places) else limit
        if self._deadlines.horizon(word) < min(position[0], window.end):
            word = limit  # a cut there would be overdue
        peak = Peak(position, word, None)
        event = self._event("confirmed", "max_length", self.confirmed, peak, story)
        return replace(event, id=f"{event.id}-limit", probability=None)

    def _event(
        self, status: Status, reason: Reason, picker: PeakPicker, peak: Peak, story: OpenStory
    ) -> Boundary:
        window, timeline, word = picker.window_at(peak.position), self.timeline, peak.word
        time, place = timeline.time_of(word), word - window.origin
        length = int(min(peak.position[0], window.end))
        seconds, decided_ms = timeline.seconds_between(word, length - 1), None
        if peak.position[1] < 0:
            decided_ms = known_ms(timeline.timestamp_of(length - 1))
        elif seconds is not None:
            seconds = self._deadlines.waited(word, length)
        evidence = None
        if self._tuning.explain and reason == "topic":
            shares = picker.head.scorer.explain(window.context, place)
            evidence = sorted(shares, key=lambda share: -abs(share.weight))[:EVIDENCE]
        # An alert's story overlaps others, and a window that a deadline cut short is its own.
        may_wait = status == "confirmed" and window is self.window
        opening = join_words(window.context.words[place : place + OPENING_WORDS])
        return Boundary(
            id=time.id,
            status=status,
            reason=reason,
            word=word,
            start=time.start,
            timestamp_ms=time.timestamp_ms,
            probability=1.0 if peak.q is None else peak.q,
            delay_words=length - word,
            delay_seconds=seconds,
            decided_ms=decided_ms,
            opening=without_speaker_marks(opening).lstrip(".,;:!? "),
            ended=self.summary(story, word, window, may_wait),
            evidence=evidence,
        )


def story_id(first_word_id: str) -> str:
    return f"{first_word_id}-story"


def _opened_by(boundary: Boundary) -> OpenStory:
    return OpenStory(boundary.word, boundary.start, story_id(boundary.id))
