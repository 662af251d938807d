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

Points = NDArray[np.uint32]
Table = NDArray[np.int64]

# A *key* is a hash of a word's letters in lower case, with all digits alike. A table of ids has
# open addressing and is at most half full; a slot holds a key with its word's id in the low bits.
_NO_IDS = np.zeros(1, np.int64)
_NO_DETAILS = np.zeros((3, 0), np.int64)


class Spelling(NamedTuple):
    codes: Codes  # without vocabulary ids
    keys: Table
    letters: Table  # where they start and end in `lowered`
    lowered: Points


def spell(words: Sequence[str]) -> Spelling:
    points, details = _points(words), np.empty((3, len(words)), np.int64)
    found = np.zeros(len(words), np.int64)
    _spell(points, characters.TABLE, _NO_IDS, found, found, details)
    return Spelling(found, details[0], details[1:], points)


def fill_codes(words: Sequence[str], ids: Table, bits: Codes, out: Codes) -> int:
    """Writes the words' codes, with `bits` added, at the end of `out`. `ids` is from `id_table`.

    Returns:
        How many of the words are unknown, or -1 if any is oversize.
    """
    return _spell(_points(words), characters.TABLE, ids, bits, out, _NO_DETAILS)


def id_table(words: Sequence[str]) -> Table:
    """The words get ids from 1 on. Of two with one key, the first keeps it."""
    table = np.zeros(2 << (len(words) + 1).bit_length(), np.int64)
    keys, firsts = np.unique(spell(words).keys, return_index=True)
    entries, slots = keys | firsts + 1, keys >> 32
    while len(entries):
        slots &= len(table) - 1
        is_free = table[slots] == 0
        table[slots[is_free]] = entries[is_free]
        is_left = table[slots] != entries
        entries, slots = entries[is_left], slots[is_left] + 1
    return table


def plain_forms(words: Sequence[str]) -> list[str]:
    """In lower case, with no punctuation at either end."""
    spelling = spell(words)
    text = spelling.lowered.astype("<u4").tobytes().decode("utf-32-le", "replace")
    return [text[first:end] for first, end in zip(*spelling.letters.tolist(), strict=True)]


def _points(words: Sequence[str]) -> Points:
    return characters.code_points("\n".join(words) + "\n")


@kernel
def _spell(
    points: Points, table: Table, ids: Table, bits: Codes, out: Codes, details: Table
) -> int:
    """As `fill_codes`. If `details` has columns, they get the keys and the letters' places."""
    at = unknown = union = 0
    for word in range(len(bits)):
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
        key = letters_key & ~codes.WORD
        slot = (key >> 32) & (len(ids) - 1)
        while ids[slot] and ids[slot] & ~codes.WORD != key:
            slot = (slot + 1) & (len(ids) - 1)
        code |= _stem(points, first, end) << codes.STEM_SHIFT | ids[slot] & codes.WORD
        out[word - len(bits)] = code | bits[word]
        if details.shape[1]:
            details[0, word], details[1, word], details[2, word] = key, first, end
        at, unknown, union = at + 1, unknown + (code & codes.WORD == 0), union | code
    return -1 if union & codes.OVERSIZE else unknown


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
