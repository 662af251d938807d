"""The engine's public face: words in, boundaries out."""

from typing import Self

import msgspec

from stream_seg.engine import snapshot
from stream_seg.engine.engine import Engine, EngineOwner, OnScores
from stream_seg.events import Boundary, Summary
from stream_seg.jit import PLAIN_CALLS
from stream_seg.model.model import Model
from stream_seg.model.titles import make_title
from stream_seg.tuning import DEFAULT_TUNING, Tuning


class Segmenter(EngineOwner):
    """Finds the story boundaries in one channel's words, in bounded memory.

    It takes text as it comes. For repeat removal, signals and whole stories, use `ChannelStream`.
    The method follows Beeferman, Berger and Lafferty, "Statistical Models for Text Segmentation"
    (1999). A segmenter is for one thread at a time.

    Args:
        model: From `load_model`. Any number of segmenters can share one.
        tuning: Options that change the model's decisions.
        on_scores: Called with three arrays for each batch of candidates: their word indices, their
            scores, and the topicality of the words that follow each.

    >>> from stream_seg import load_model
    >>> segmenter = Segmenter(load_model())
    >>> segmenter.feed("Rail fares rise. >>> Storms close the harbour.", start=58.0, end=61.5)
    []
    >>> [(boundary.word, boundary.start) for boundary in segmenter.flush()]
    [(3, 59.5)]
    """

    def __init__(
        self, model: Model, tuning: Tuning = DEFAULT_TUNING, on_scores: OnScores | None = None
    ) -> None:
        self.model, self.tuning = model, tuning
        self._engine = Engine(model, tuning, on_scores)

    def feed(
        self,
        text: str,
        start: float | None = None,
        end: float | None = None,
        speaker: str | None = None,
    ) -> list[Boundary]:
        """Adds text, and returns the boundaries that it decides.

        Args:
            text: A word, a line or a whole text, but never half a word.
            start, end: Seconds on the feed's clock. The words share this time evenly.
            speaker: Any name for the voice. A change of name is a change of speaker.
        """
        intake = self._engine.intake
        intake.add(text, start, end, speaker)
        return self.decide() if intake.is_due else []

    def add(
        self,
        text: str,
        start: float | None = None,
        end: float | None = None,
        speaker: str | None = None,
    ) -> bool:
        """The first half of `feed`: stores the words, and says whether `decide` may find events."""
        intake = self._engine.intake
        intake.add(text, start, end, speaker)
        return intake.is_due

    def decide(self) -> list[Boundary]:
        """The second half of `feed`. Called seldom, it gives the same events for less work."""
        events: list[Boundary] = []
        if self._engine.intake.is_due:
            self._engine.decide(events.extend)
        return events

    def flush(self) -> list[Boundary]:
        """Decides all that is pending, as at the end of the stream. The story stays open."""
        events: list[Boundary] = []
        self._engine.decide(events.extend, ended=True)
        return events

    def silence(self) -> list[Boundary]:
        """Flushes, and closes the story. The next word starts one with no further event."""
        events = self.flush()
        if closing := self._engine.silence():
            self._engine.start_afresh(self.words, "")
            events.append(closing)
        return events

    def open_story(self) -> Summary:
        """The story since the last confirmed boundary, as if it ended here."""
        return self._engine.open_story()

    def snapshot(self) -> bytes:
        """Its state, for `restore`: a few kilobytes of words and times."""
        return msgspec.msgpack.encode(snapshot.save(self._engine))

    @classmethod
    def restore(
        cls,
        data: bytes,
        model: Model,
        tuning: Tuning = DEFAULT_TUNING,
        on_scores: OnScores | None = None,
    ) -> Self:
        """Goes on from a snapshot of any release, with the same model and tuning or others."""
        segmenter = cls(model, tuning, on_scores)
        snapshot.restore(segmenter._engine, snapshot.decode(data))
        return segmenter


def warm_up(model: Model) -> None:
    """Compiles or loads every kernel that the model needs, so that no live word waits for it."""
    segmenter = Segmenter(model, Tuning(max_words=5, sensitivity=1), lambda *_: None)
    segmenter._engine.is_warned = True
    segmenter.feed("Warming up. " * 100 + ">>> Warm.")
    segmenter.silence()
    for _ in range(PLAIN_CALLS + 1):
        make_title("The titles are warming up as well.", [])
