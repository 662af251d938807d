"""Runs one stream of words through a model.

Words wait in the intake until a decision can be due. Then the timeline takes their times, the
window encodes them and finds the candidates, and the decider scores these and makes the events.
The same words, times and speakers give the same events however they are cut into calls, however
seldom decisions are asked for, and across a snapshot at any point.
"""

import logging
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from stream_seg.engine.decisions import Decider, story_id
from stream_seg.engine.intake import Intake
from stream_seg.engine.open_story import OpenStory
from stream_seg.engine.timeline import START, Timeline
from stream_seg.engine.window import Window
from stream_seg.errors import InputError
from stream_seg.events import Boundary, Summary
from stream_seg.model.head import LONGEST_RADIUS, REACH, Positions, Scores
from stream_seg.model.model import Model
from stream_seg.presets import SHORTEST_LOOKAHEAD
from stream_seg.text.codes import Codes
from stream_seg.text.words import shared_word
from stream_seg.tuning import Tuning

log = logging.getLogger(__name__)

# Candidates' word indices, their q, and the topicality of the words that follow each.
OnScores: TypeAlias = Callable[[Positions, Scores, Scores], None]
Publish: TypeAlias = Callable[[list[Boundary]], object]

BLOCK = 8192  # words scored at a time, which bounds the memory that their running sums take
UNKNOWN_SHARE = 0.4
UNKNOWN_SAMPLE = 200
_FOLLOWING = np.arange(SHORTEST_LOOKAHEAD)
_NO_BITS = np.zeros(0, np.int64)


class Engine:
    """The state behind a `Segmenter` or a `ChannelStream`.

    Attributes:
        keep_from: Its owner still needs the words, and their times, from this one on.
        shares_words: It is one of many, which save memory by holding one copy of each word.
        deadline_ms: No deadline passes by timestamps up to this one.
    """

    __slots__ = (
        *("_bits", "_on_scores", "_reported", "_words", "counted_words", "deadline_ms"),
        *("decider", "intake", "is_warned", "keep_from", "model", "shares_words", "tuning"),
        "unknown_words",
    )

    def __init__(
        self, model: Model, tuning: Tuning, on_scores: OnScores | None = None, id_prefix: str = ""
    ) -> None:
        if tuning.early_alerts and not model.early:
            raise InputError(f"model {model.id} gives no early alerts; use a live or neural model")
        self.model, self.tuning, self._on_scores = model, tuning, on_scores
        self.counted_words = self.unknown_words = 0
        self.is_warned = self.shares_words = False
        self.keep_from: float = math.inf
        # Words that the timeline has and the window has not, with the bits for their codes.
        self._words: list[str] = []
        self._bits: Codes = _NO_BITS
        self.start_afresh(0, id_prefix)

    def start_afresh(self, word: int, id_prefix: str) -> None:
        """Forgets the context. The next word has this index, and starts a story."""
        parts = Window(self.model, word), Timeline(word, id_prefix), OpenStory(word)
        self.resume(Intake(word), Decider(self.model, self.tuning, *parts, []))

    def resume(self, intake: Intake, decider: Decider) -> None:
        self.intake, self.decider = intake, decider
        self._reported = decider.confirmed.cursor.word
        self.deadline_ms = -math.inf
        intake.sleep(0)

    def decide(self, publish: Publish, now_ms: float = -math.inf, ended: bool = False) -> None:
        """Publishes the events of each block of words, while the window still holds their stories.

        `now_ms` is a timestamp before which no more words will come. With `ended`, all that is
        pending is decided, as at the end of the stream; the last story stays open.
        """
        self._take()
        while self.intake.words - self.decider.window.end > BLOCK:
            self._extend(BLOCK)
            publish(self._advance(-math.inf, ended=False))
        self._extend(self.intake.words - self.decider.window.end)
        publish(self._advance(now_ms, ended))

    def is_due(self, now_ms: float) -> bool:
        """If not, `decide` would find nothing."""
        return self.intake.is_due or now_ms > self.deadline_ms

    def catch_up(self) -> None:
        """Brings the window up to date, and decides nothing."""
        self._take()
        self._extend(self.intake.words - self.decider.window.end)

    def open_story(self) -> Summary:
        self.catch_up()
        decider = self.decider
        decider.window.settle(ended=False)
        return decider.summary(decider.story, self.intake.words, decider.window, may_wait=False)

    def silence(self) -> Boundary | None:
        """The event that closes the open story, if it has words. All must be decided."""
        words = self.intake.words
        if words == self.decider.story.word:
            return None
        last = self.decider.timeline.time_of(words - 1)
        return Boundary(
            id=f"{last.id}-silence",
            status="confirmed",
            reason="silence",
            word=words,
            start=last.end,
            timestamp_ms=last.timestamp_ms,
            probability=None,
            delay_words=0,
            opening=None,
            ended=self.open_story(),
        )

    def give_up(self) -> list[Boundary]:
        """After a failure: the events made before it, and a retraction of each open alert.

        The window then holds every word. Call `drop_context` once they are no longer needed.
        """
        self.catch_up()
        decider = self.decider
        while decider.alerts:
            decider.retract(math.inf)
        return decider.take_events()

    def drop_context(self) -> None:
        """The open story goes on, but the model never again sees the words that it failed on."""
        old, words = self.decider, self.intake.words
        old.story.lead = old.story.lead_up_to(words, old.window)
        old.timeline.drop_before(words - 1)
        parts = Window(self.model, words), old.timeline, old.story
        self.resume(self.intake, Decider(self.model, self.tuning, *parts, []))

    def trim(self) -> int:
        """Drops the times that nothing needs. Returns the first word that the window must keep."""
        decider = self.decider
        window, decided = decider.window, decider.decided
        needed = int(min(decider.oldest, self.keep_from))
        decider.timeline.drop_before(needed - 1)
        if window.long_words:
            window.long_words = {
                at: w for at, w in window.long_words.items() if at >= self.keep_from
            }
        return max(min(decided - REACH - LONGEST_RADIUS, needed), window.origin)

    def _take(self) -> None:
        words, pieces, speakers = self.intake.take()
        if words:
            words = list(map(shared_word, words)) if self.shares_words else words
            timeline, story = self.decider.timeline, self.decider.story
            if len(words) > timeline.room:
                self.trim()
            self._words, self._bits = words, timeline.extend(pieces, len(words))
            timeline.speakers += speakers
            if not story.id:
                first = timeline.time_of(story.word)
                story.id, story.start = story_id(first.id), first.start

    def _extend(self, count: int) -> None:
        """Moves so many words to the window."""
        if not count:
            return
        window, words, bits = self.decider.window, self._words, self._bits
        if count > window.room:
            window.make_room(count, self.trim())
        if count < len(words):
            first = len(words) - (self.intake.words - window.end)
            words, bits = words[first : first + count], bits[first : first + count]
        self.unknown_words += window.extend(words, bits)
        self.counted_words += count
        if window.end == self.intake.words:
            self._words, self._bits = [], _NO_BITS

    def _advance(self, now_ms: float, ended: bool) -> list[Boundary]:
        decider = self.decider
        if self.unknown_words > UNKNOWN_SHARE * self.counted_words:
            self._warn_of_unknown_words(ended)
        decider.update(now_ms, ended)
        if self._on_scores:
            self._report_scores(self._on_scores, ended)
        decider.decide(ended)
        if ended:
            decider.window.reopen()
            parts = decider.window, decider.timeline, decider.story, decider.alerts
            self.resume(self.intake, Decider(self.model, self.tuning, *parts))
        else:
            self._sleep()
        return decider.take_events()

    def _sleep(self) -> None:
        decider = self.decider
        timeline, end = decider.timeline, decider.window.end
        length, word, seconds = decider.rest()
        if word >= end:  # the next word will set the deadline
            self.intake.sleep(end + 1)
            self.deadline_ms = math.inf
            return
        clock = timeline.rows.item(end - 1 - timeline.first, START)
        self.intake.sleep(length, seconds - timeline.elapsed(word, end - 1), clock)
        deadline_ms = timeline.timestamp_of(word) + seconds * 1000
        self.deadline_ms = -math.inf if math.isnan(deadline_ms) else deadline_ms

    def _warn_of_unknown_words(self, ended: bool) -> None:
        enough = self.counted_words >= (UNKNOWN_SAMPLE // 10 if ended else UNKNOWN_SAMPLE)
        if enough and not self.is_warned:
            self.is_warned = True
            log.warning(
                "%.0f%% of the words are unknown to model %s, so its boundaries mean little. "
                "For another language, train a model on it.",
                100 * self.unknown_words / self.counted_words,
                self.model.id,
            )

    def _report_scores(self, listener: OnScores, ended: bool) -> None:
        """A candidate that the gate held back is reported with its early q."""
        window = self.decider.window
        ready = window.end - (0 if ended else self.model.confirmed.scorer.lookahead - 1)
        places = window.candidates(self._reported, ready)
        self._reported = max(ready, self._reported)
        if len(places):
            window.add_topicality()
            context, words = window.context, places + window.origin
            scores = self.decider.confirmed.known_scores()
            q = map(scores.get, words.tolist(), context.early[places].tolist())
            following = (places[:, None] + _FOLLOWING).clip(max=len(context.codes) - 1)
            listener(words, np.fromiter(q, np.float32), context.topicality[following].mean(axis=1))


class EngineOwner:
    """What a `Segmenter` and a `ChannelStream` both say of their engine."""

    _engine: Engine

    @property
    def words(self) -> int:
        """How many words it has taken. The repeats that a stream removes do not count."""
        return self._engine.intake.words

    @property
    def unknown_words(self) -> int:
        """How many of the words that the model has seen are not in its vocabulary."""
        return self._engine.unknown_words

    @property
    def threshold(self) -> float:
        """The score that a boundary must pass, after tuning."""
        return self._engine.decider.confirmed.threshold
