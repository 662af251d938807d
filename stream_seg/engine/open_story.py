"""The story that has not ended yet, in bounded memory however long it runs."""

import msgspec

from stream_seg.engine.window import Window
from stream_seg.events import Kind, Summary
from stream_seg.model.keywords import top_words
from stream_seg.model.model import Model
from stream_seg.model.titles import TITLE_WORDS
from stream_seg.text.message import Signal
from stream_seg.text.words import join_words

KEYWORDS = 5
BLOCK = 500  # counted from the story's start, so it does not matter when a block is added
FROM_A_BLOCK = 16
KEPT = 48
_SIGNALLED: dict[Signal | None, tuple[Kind | None, float | None]] = {
    None: (None, None),
    "story_start": ("story", 1.0),
    "break_start": ("break", 1.0),
    "break_end": ("story", 1.0),
}


class OpenStory(msgspec.Struct):
    word: int
    start: float | None = None
    id: str = ""
    signal: Signal | None = None  # the one at its first word, which settles its kind
    counted: int = 0  # words whose keywords are in `scores`
    scores: dict[str, int] = {}
    lead: str = ""  # its first words, once they may have left the window

    def count_up_to(self, word: int, window: Window, model: Model) -> None:
        while self.word + self.counted + BLOCK <= word:
            self.lead = self.lead_up_to(word, window)
            self.scores = self._with_words(self.word + self.counted + BLOCK, window, model, KEPT)
            self.counted += BLOCK

    def lead_up_to(self, word: int, window: Window) -> str:
        first, last = max(self.word - window.origin, 0), max(word - window.origin, 0)
        words = window.context.words[first : min(first + TITLE_WORDS, last)]
        return self.lead or join_words(words).replace(">>>", ">>")

    def summary(self, word: int, end: float | None, window: Window, model: Model) -> Summary:
        """The story if it ended before `word`. Unless a signal gave its kind, call `add_kinds`."""
        whole = self
        if self.word + self.counted + BLOCK <= word:
            whole = msgspec.structs.replace(self)
            whole.count_up_to(word, window, model)
        keywords = list(whole._with_words(word, window, model, KEYWORDS))
        kind, probability = _SIGNALLED[self.signal]
        length, lead = word - self.word, whole.lead_up_to(word, window)
        return Summary(kind, self.start, end, length, keywords, self.id, probability, lead=lead)

    def _with_words(self, word: int, window: Window, model: Model, kept: int) -> dict[str, int]:
        first, last = max(self.word + self.counted - window.origin, 0), word - window.origin
        most = FROM_A_BLOCK if self.counted or kept > KEYWORDS else KEYWORDS + 2
        new = top_words(window.context, first, last, model.statistics, most) if last > first else {}
        old = self.scores
        scores = old | {key: old.get(key, 0) + score for key, score in new.items()} if old else new
        best = sorted(scores, key=scores.__getitem__)[: -kept - 1 : -1]
        return {key: scores[key] for key in best}


def add_kinds(stories: list[tuple[Summary, int]], window: Window) -> None:
    """Completes new summaries, each given with the word before which it ends, in their order.

    Many at once cost far less than each alone.
    """
    origin, summaries, spans = window.origin, [], []
    for summary, word in stories:
        if summary.kind is None and summary.words and word > origin:
            summaries.append(summary)
            spans.append((word - summary.words - origin, word - origin))
    if spans and (classifier := window.model.kinds):
        found = classifier.classify(window.context, spans)
        for summary, (kind, probability) in zip(summaries, found, strict=True):
            msgspec.structs.force_setattr(summary, "kind", kind)
            msgspec.structs.force_setattr(summary, "kind_probability", probability)
