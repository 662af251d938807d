"""The recent words of a stream, with what the model has worked out for each."""

import numpy as np
from msgspec.structs import astuple

from stream_seg.model.candidates import find_candidates, mark_candidates
from stream_seg.model.head import Context, Head, Positions, Scores
from stream_seg.model.model import Model
from stream_seg.text.codes import CANDIDATE, SENTENCE, UNPUNCTUATED, Codes

SPARE_WORDS = 160  # of room, so that the arrays are not copied for every decision
_DERIVED = SENTENCE | UNPUNCTUATED | CANDIDATE
_NO_CODES, _NO_SCORES = np.zeros(0, np.int64), np.zeros(0, np.float32)


class Window:
    """Everything here but the words and the feed's own bits can be worked out again.

    Indices count the words of the whole stream: `origin` is that of the first one held, and `end`
    of the first one still to come. `room` more fit in its arrays.
    """

    __slots__ = (
        *("_codes", "_early_scored", "_marked", "_settled", "_topical"),
        *("context", "end", "long_words", "model", "origin", "room"),
    )

    def __init__(self, model: Model, origin: int = 0) -> None:
        self.model = model
        self.origin = self.end = origin
        self.context = Context([], _NO_CODES, _NO_SCORES, _NO_SCORES)
        self._codes, self.room = _NO_CODES, 0
        self.long_words: dict[int, str] = {}  # as they were spelt, before the model cut them
        self._marked = self._settled = self._early_scored = self._topical = origin

    def make_room(self, count: int, keep_from: int) -> None:
        """For so many more words. It drops those before `keep_from`."""
        words, codes, topicality, early = astuple(self.context)
        dropped, size = keep_from - self.origin, len(codes)
        del words[:dropped]
        kept, self.origin, self.room = len(words), keep_from, count + SPARE_WORDS
        self._codes = np.empty(kept + self.room, np.int64)
        tracks = np.zeros((2, kept + self.room), np.float32)
        self._codes[:kept] = codes[dropped:]
        tracks[0, :kept], tracks[1, :kept] = topicality[dropped:size], early[dropped:size]
        self.context = Context(words, self._codes[:kept], tracks[0], tracks[1])

    def extend(self, words: list[str], bits: Codes) -> int:
        """Returns how many of the words are unknown."""
        if (count := len(words)) > self.room:
            self.make_room(count, self.origin)
        old = self.context
        held, codes = old.words, self._codes[: len(old.words) + count]
        cut, unknown = self.model.statistics.vocabulary.fill(words, bits, codes)
        if cut is not words:
            pairs = enumerate(zip(words, cut, strict=True), self.end)
            self.long_words |= {at: word for at, (word, short) in pairs if word != short}
        held += cut
        self.context = Context(held, codes, old.topicality, old.early)
        self.end, self.room = self.end + count, self.room - count
        return unknown

    def settle(self, ended: bool) -> None:
        """Finds the candidates, as far as the words so far allow."""
        statistics, origin, first = self.model.statistics, self.origin, self._settled
        if (last := self.end - (0 if ended else statistics.candidate_lag)) > first:
            self._settled = last
        if last > first or self._marked < self.end:
            self._marked = self.end  # the unsettled words get the flags that need no later word
            codes, splitter = self.context.codes, statistics.splitter
            mark_candidates(codes, first - origin, self._settled - origin, origin, splitter)

    def add_early_scores(self, ended: bool) -> None:
        if head := self.model.early:
            ready = self.end - (0 if ended else head.scorer.lookahead - 1)
            if ready > self._early_scored:
                places, self._early_scored = self.candidates(self._early_scored, ready), ready
                if len(places):
                    self.context.early[places] = head.scorer.score(self.context, places)

    def add_topicality(self) -> None:
        """Left until a score needs it, as moving the trigger history to this stream is costly."""
        first, last = max(self._topical - self.origin, 0), self._settled - self.origin
        context = self.context
        self.model.statistics.topicality.fill(context.codes[:last], first, context.topicality)
        self._topical = self._settled

    def candidates(self, first: int, last: int, gate: float = 0.0) -> Positions:
        """As places in the context: those with an early q of at least `gate`."""
        context, origin = self.context, self.origin
        return find_candidates(context.codes, context.early, first - origin, last - origin, gate)

    def next_possible(self, word: int) -> int:
        """The first word from this one on that is a candidate, or may yet prove to be one."""
        if word >= self._settled:
            return word
        places = self.candidates(word, self._settled)
        return places.item(0) + self.origin if len(places) else self._settled

    def scores(self, head: Head, places: Positions) -> Scores:
        if head is self.model.early:
            return self.context.early[places]
        if head.scorer.uses_topicality:
            self.add_topicality()
        return head.scorer.score(self.context, places)

    def spelt(self, first: int, last: int) -> list[str]:
        """The words as they came."""
        words = self.context.words[first - self.origin : last - self.origin]
        for at, word in self.long_words.items():
            if first <= at < last:
                words[at - first] = word
        return words

    def between(self, first: int, end: int) -> "Window":
        """A copy from `first` on, which is what this window would be had it ended at `end`."""
        kept = slice(first - self.origin, end - self.origin)
        words, *arrays = (own[kept] for own in astuple(self.context))
        copy = Window(self.model, first)
        copy.context, copy.end = Context(words, *[array.copy() for array in arrays]), end
        copy._settled, copy._topical = self._settled, self._topical
        copy._early_scored = self._early_scored
        copy.reopen()
        copy.settle(ended=True)
        copy.add_early_scores(ended=True)
        return copy

    def reopen(self) -> None:
        """Forgets what was worked out for the last words, since it depends on those that follow."""
        model, origin = self.model, self.origin
        early_lag = model.early.scorer.lookahead - 1 if model.early else 0
        self._settled = max(min(self._settled, self.end - model.statistics.candidate_lag), origin)
        self._early_scored = max(min(self._early_scored, self.end - early_lag), origin)
        self._topical, self._marked = min(self._topical, self._settled), self._settled
        self.context.codes[self._settled - origin :] &= ~_DERIVED
        self.context.early[self._early_scored - origin :] = 0
