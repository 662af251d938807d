"""Cue phrases: the words and word pairs in zones around a candidate, hashed into a table.

The table has a column for each target that the phrases were trained on. Its first half is for
the phrases before the candidate, and its second for those after.
"""

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.model.candidates import SPLITTER_LAG, slot_of
from stream_seg.model.head import Positions
from stream_seg.text.codes import CANDIDATE, FULL_STOP, QUESTION, SPEAKER, WORD, Codes

PHRASE_SLOTS = 1 << 18
HALF = PHRASE_SLOTS // 2
SIDES = ("before", "after")
WEIGHT_STEPS = 128  # to a unit of log odds
MOST_COLUMNS = 8
_LANES = 0x00FF00FF00FF00FF
WORDS_BEFORE = 32
WORDS_AFTER = 24
NEAR = 8
EXACT = 3  # words on each side whose exact place matters
MOST_PHRASES = 4 * (WORDS_BEFORE + WORDS_AFTER) + 4 * EXACT


@kernel
def list_phrases(codes: Codes, position: int, lookahead: int, out: Array) -> tuple[int, int]:
    """Write the slots of a candidate's phrases. Returns how many lie before it, and in all."""
    low = max(position - WORDS_BEFORE, 0)
    high = min(position + min(lookahead, WORDS_AFTER), len(codes))
    settled = position + min(lookahead, WORDS_AFTER) - SPLITTER_LAG
    sentence = 0  # counted from the one that starts at the candidate
    for at in range(low + 1, position + 1):
        sentence -= at == position or (codes[at] & CANDIDATE) != 0
    count = before = recent = half = 0
    place = EXACT  # in its sentence
    for at in range(low, high):
        code, offset = codes[at], at - position
        if offset == 0:
            before, half = count, HALF
        if at > low and (offset == 0 or (at < settled and code & CANDIDATE)):
            sentence += 1
            place = 0
        word = code & WORD
        recent = (recent << 16 | word) & 0xFFFFFFFFFFFF
        pair = recent & 0xFFFFFFFF
        near = 1 * ((offset >= -NEAR) & (offset < NEAR))
        out[count] = half + slot_of(near, word, HALF)
        out[count + 1] = half + slot_of(4 + near, pair, HALF)
        count += 2
        if -2 <= sentence <= 1:
            out[count] = half + slot_of(10 + sentence, word, HALF)
            count += 1
            if place < 2:
                out[count] = half + slot_of(
                    14 + sentence + 4 * place, pair if place else word, HALF
                )
                count += 1
        if -EXACT <= offset < EXACT:
            marks = (code & (SPEAKER | FULL_STOP | QUESTION)) >> 16
            out[count] = half + slot_of(24 + offset, word | marks, HALF)
            phrase = word if offset == 0 else pair if offset == 1 else recent
            out[count + 1] = half + slot_of(32 + offset, phrase, HALF)
            count += 2
        place += 1
    return before if half else count, count


def pack_rows(table: Array) -> Array:
    """Each row as one integer, a byte to a column with 128 added, so that one sum adds them all."""
    rows = np.zeros((len(table), MOST_COLUMNS), np.uint8)
    rows[:, : table.shape[1]] = table.view(np.uint8)
    return (rows ^ 128).view("<i8").ravel()


@kernel
def phrase_scores(
    codes: Codes, positions: Positions, lookahead: int, packed: Array, scores: Array
) -> None:
    """Fills in, for each candidate, the log odds from each column's phrases before and after it."""
    slots = np.empty(MOST_PHRASES, np.int64)
    for row in range(len(positions)):
        before, count = list_phrases(codes, positions[row], lookahead, slots)
        for side in range(2):
            first, last = side * before, count if side else before
            # Every other byte is added in a 16-bit lane of its own.
            even = odd = 0
            for phrase in range(np.uint64(first), np.uint64(last)):
                weights = packed[np.uint64(slots[phrase])]
                even, odd = even + (weights & _LANES), odd + (weights >> 8 & _LANES)
            for column in range(scores.shape[1] // 2):
                total = (odd if column % 2 else even) >> column // 2 * 16 & 0xFFFF
                scores[row, 2 * column + side] = (total - 128 * (last - first)) / WEIGHT_STEPS
