"""What a word's spelling says: which word it is, its stem, and the flags of its code.

A word is its *lead* (marks and punctuation), its *letters*, and its *tail* of punctuation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_seg.jit import kernel
from stream_seg.text import characters, codes
from stream_seg.text.codes import Codes
from stream_seg.text.words import MARK_CHARACTERS, WORD_BYTES

STEM_LETTERS = 6

# Letter case may be missing, so it cannot tell these from the end of a sentence.
_SHORT_FORMS = (
    "mr mrs ms dr st jr sr mt ft vs lt sgt col gen gov sen rep rev prof capt "
    "inc corp co ltd jan feb aug sept oct nov dec"
)
_ABBREVIATIONS = np.array([int.from_bytes(word.encode()) for word in _SHORT_FORMS.split()])
_NEW_LINE, _SPACE, _APOSTROPHE, _DOT, _ZERO, _NINE, _ANGLE, _A, _S, _Z = b"\n '.09>asz"
_TAIL_FLAGS = codes.FULL_STOP | codes.QUESTION | codes.COMMA | codes.COLON | codes.SOUND
_MIX = 0x2545F4914F6CDD1D

# The rows of a spelling. KEY is a hash of the letters in lower case, with all digits alike, and
# FIRST and END are their places in `lowered`.
CODE, KEY, FIRST, END = range(4)

Points = NDArray[np.uint32]
Table = NDArray[np.int64]


class Spelling(NamedTuple):
    found: Table  # a column for each word
    lowered: Points

    @property
    def codes(self) -> Codes:
        """Without vocabulary ids."""
        row: Codes = self.found[CODE]
        return row


def spell(words: Sequence[str]) -> Spelling:
    points = characters.code_points("\n".join(words) + "\n")
    found = np.empty((4, len(words)), np.int64)
    _spell(points, characters.TABLE, found)
    return Spelling(found, points)


def plain_forms(words: Sequence[str]) -> list[str]:
    """In lower case, with no punctuation at either end."""
    spelling = spell(words)
    text = spelling.lowered.astype("<u4").tobytes().decode("utf-32-le", "replace")
    return [text[first:end] for first, end in zip(*spelling.found[FIRST:].tolist(), strict=True)]


@kernel
def _spell(points: Points, table: Table, found: Table) -> None:
    at = 0
    for word in range(found.shape[1]):
        begin = run = at
        code = angles = lead = 0
        while points[at] != _NEW_LINE and not table[points[at]] & characters.LETTER:
            angles = angles + 1 if points[at] == _ANGLE else 0
            code |= codes.SPEAKER * (angles >= 2) | codes.MARKER * (angles >= 3)
            lead |= table[points[at]]
            if points[at] == _SPACE:
                run, code = at + 1, code | codes.AFTER_STOP * (lead & characters.STOP != 0)
            at += 1
        first = end = at
        cases = key = letters_key = seen = 0
        while points[np.uint64(at)] != _NEW_LINE:
            entry = table[points[np.uint64(at)]]
            points[np.uint64(at)] = lowered = entry & characters.LOWERED
            if (lowered > _ZERO) & (lowered <= _NINE):
                lowered = _ZERO
            key = (key ^ lowered) * _MIX
            key ^= key >> 29
            cases += (entry & characters.SMALL != 0) - (entry & characters.CAPITAL != 0)
            at, seen = at + 1, seen | entry
            if entry & (characters.LETTER | characters.ACCENT):
                end, letters_key = at, key
        code |= codes.LOWER_CASE * (cases > 0) | codes.SOUND * (lead & characters.OPENS_SOUND != 0)
        if end < at:
            code |= _tail_flags(points, table, first, end, at)
        if at - begin > WORD_BYTES // 4 or (lead | seen) & characters.SURROGATE:
            size = 0
            for point in points[run:at]:
                size += 1 + (point > 0x7F) + (point > 0x7FF) + (point > 0xFFFF)
            odd = (lead | seen) & characters.SURROGATE != 0
            code |= codes.OVERSIZE * (odd or size > WORD_BYTES or run - begin > MARK_CHARACTERS)
        found[CODE, word] = code | _stem(points, first, end) << codes.STEM_SHIFT
        found[KEY, word], found[FIRST, word], found[END, word] = letters_key, first, end
        at += 1


@kernel
def _tail_flags(points: Points, table: Table, first: int, end: int, last: int) -> int:
    if points[end] == _DOT:
        packed, initials = 0, (end - first) % 2 == 1
        for at in range(first, end):
            packed = packed << 8 | (points[at] if points[at] < 0xFF else 0xFF)
            low, high = (_DOT, _DOT) if (at - first) % 2 else (_A, _Z)
            initials &= (points[at] >= low) & (points[at] <= high)
        listed = False
        for abbreviation in _ABBREVIATIONS:
            listed |= packed == abbreviation
        end += initials or listed
    flags = 0
    for at in range(end, last):
        flags |= table[points[at]] & _TAIL_FLAGS
        if at > end and points[at - 1] == _DOT and points[at] == _DOT:
            flags |= codes.COMMA
    return flags


@kernel
def _stem(points: Points, first: int, end: int) -> int:
    """A hash of the first letters, once any "'s" and then any "s" is taken off."""
    if end - first > 1 and points[end - 1] == _S and points[end - 2] == _APOSTROPHE:
        end -= 2
    end -= end > first and points[end - 1] == _S
    stem = 0
    for at in range(np.uint64(first), np.uint64(min(end, first + STEM_LETTERS))):
        stem = (stem + points[at]) * _MIX
    return (stem >> 40) & (codes.STEM_SLOTS - 1)
