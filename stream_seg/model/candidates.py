"""Finds the places where a story may start.

They are sentence starts, speaker changes and pauses. Once a long run has passed with no full
stop, a splitter guesses where sentences start; a model without one takes every fifth word.
"""

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.text.codes import (
    AFTER_STOP,
    CANDIDATE,
    FULL_STOP,
    LONGEST_PAUSE,
    PAUSE_SHIFT,
    PAUSE_STEPS_PER_SECOND,
    SENTENCE,
    SPEAKER,
    UNPUNCTUATED,
    WORD,
    Codes,
)

LONG_RUN = 48
STRIDE = 5
CANDIDATE_PAUSE = PAUSE_STEPS_PER_SECOND

SPLITTER_SLOTS = 1 << 18
SPLITTER_SPAN = 4  # words read on each side
SPLITTER_NGRAMS = 4 * SPLITTER_SPAN + 1
SPLITTER_RADIUS = 3
SPLITTER_LAG = SPLITTER_SPAN + SPLITTER_RADIUS  # words that must follow before a guess is final
NO_SPLITTER = np.zeros(0, np.int8)


@kernel
def slot_of(zone: int, key: int, slots: int) -> int:
    """Where a phrase's weight lies in a table whose size is a power of two."""
    return ((key * 64 + zone) * 0x2545F4914F6CDD1D >> 40) & (slots - 1)


@kernel
def splitter_ngrams(codes: Codes, at: int, out: Array) -> None:
    """The slots of the words and word pairs around a position, and of the middle triples."""
    recent = 0
    for step in range(2 * SPLITTER_SPAN):
        index = at - SPLITTER_SPAN + step
        word = codes[index] & WORD if 0 <= index < len(codes) else WORD
        recent = (recent << 16 | word) & 0xFFFFFFFFFFFF
        out[2 * step] = slot_of(step, word, SPLITTER_SLOTS)
        # The first word has no pair, so its slot serves as the intercept.
        out[2 * step + 1] = slot_of(16 + step, recent & 0xFFFFFFFF if step else 0, SPLITTER_SLOTS)
        if step == SPLITTER_SPAN + 2:
            out[SPLITTER_NGRAMS - 1] = slot_of(32, recent, SPLITTER_SLOTS)


@kernel
def mark_candidates(codes: Codes, first: int, last: int, origin: int, splitter: Array) -> None:
    """Set the flags of codes[first:last]. `origin` counts the stream's words before codes[0]."""
    run = 0
    for at in range(max(first - LONG_RUN, 0), len(codes)):
        code = codes[at]
        after_stop = (code & AFTER_STOP) != 0 or (at > 0 and (codes[at - 1] & FULL_STOP) != 0)
        if after_stop:
            run = 0
        if at >= first:
            if after_stop or code & SPEAKER:
                code |= SENTENCE | CANDIDATE
            if (code >> PAUSE_SHIFT) & LONGEST_PAUSE >= CANDIDATE_PAUSE:
                code |= CANDIDATE
            if run >= LONG_RUN:
                code |= UNPUNCTUATED
                if len(splitter) == 0 and (origin + at) % STRIDE == 0:
                    code |= CANDIDATE
            codes[at] = code
        run += 1
    if len(splitter):
        _guess_sentences(codes, first, last, splitter)


def find_candidates(codes: Codes, scores: Array, first: int, last: int, least: float) -> Array:
    """Those with a high enough score. The first word has nothing to be cut from."""
    found = np.empty(last - first if last > first else 0, np.int64)
    return found[: _list_candidates(codes, scores, first, last, least, found)]


@kernel
def _list_candidates(
    codes: Codes, scores: Array, first: int, last: int, least: float, found: Array
) -> int:
    count = 0
    for at in range(max(first, 1), min(last, len(codes))):
        found[count] = at
        count += (codes[at] & CANDIDATE != 0) & (scores[at] >= least)
    return count


@kernel
def _guess_sentences(codes: Codes, first: int, last: int, splitter: Array) -> None:
    low = first - SPLITTER_RADIUS
    scores = np.empty(last - low + SPLITTER_RADIUS, np.int64)
    slots = np.empty(SPLITTER_NGRAMS, np.int64)
    scored = low
    for at in range(first, last):
        if not codes[at] & UNPUNCTUATED:
            continue
        for near in range(max(scored, at - SPLITTER_RADIUS), at + SPLITTER_RADIUS + 1):
            splitter_ngrams(codes, near, slots)
            total = 0
            for slot in slots:
                total += splitter[slot]
            scores[near - low] = total
        scored = at + SPLITTER_RADIUS + 1
        own = scores[at - low]
        best = own > 0
        for step in range(1, SPLITTER_RADIUS + 1):
            best = best and own > scores[at - low - step] and own >= scores[at - low + step]
        if best:
            codes[at] |= CANDIDATE
