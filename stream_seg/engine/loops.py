"""Keeps a recogniser's loop from passing for the end of a story.

Cleaning lets the first copies of a looped phrase through, as people do repeat themselves. Such a
phrase is often a sign-off ("See you next time."), which the model takes for strong evidence.
"""

import numpy as np

from stream_seg.engine.window import Window
from stream_seg.model.head import REACH, Head
from stream_seg.text.codes import LONGEST_PAUSE, NEW_VOICE, PAUSE_SHIFT, SPEAKER

LOOP_COPIES = 4
PHRASE_WORDS = range(2, 13)
_FROM_THE_FEED = LONGEST_PAUSE << PAUSE_SHIFT | NEW_VOICE | SPEAKER


def score_without_loop(window: Window, head: Head, word: int) -> float | None:
    """The word's score with the loop that ends just before it cut out, if there is such a loop."""
    words, codes, at = window.context.words, window.context.codes, word - window.origin
    low, high = max(at - REACH, 0), at + head.scorer.lookahead
    if not low < (first := _start_of_loop(words, low, at)) < at:
        return None
    shorter = Window(window.model, window.origin + low)
    bits = np.concatenate((codes[low:first], codes[at:high])) & _FROM_THE_FEED
    shorter.extend(words[low:first] + words[at:high], bits)
    shorter.settle(ended=True)
    shorter.add_early_scores(ended=True)
    return float(shorter.scores(head, np.array([first - low]))[0])


def _start_of_loop(words: list[str], low: int, end: int) -> int:
    """`end` itself if no loop ends there."""
    if words[end - 1] not in words[max(end - PHRASE_WORDS.stop, 0) : end - 2]:
        return end
    for period in PHRASE_WORDS:
        first = end - period
        while first > low and words[first - 1] == words[first - 1 + period]:
            first -= 1
        if end - first >= LOOP_COPIES * period:
            return first
    return end
