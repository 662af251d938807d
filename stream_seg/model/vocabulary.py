"""Turns words into codes."""

from collections.abc import Sequence

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array, Arrays, from_lines, require, take, take_lines
from stream_seg.text.codes import OVERSIZE, WORD, Codes
from stream_seg.text.spelling import CODE, KEY, spell
from stream_seg.text.words import bounded

UNKNOWN = "<unknown>"
RARITY_STEPS = 8  # to a nat


class Vocabulary:
    """Words by falling frequency; id 0 stands for all others. `rarity` is -log P(word)."""

    def __init__(self, words: Sequence[str], rarity: Array) -> None:
        self.words = words
        self.rarity = rarity
        # Open addressing, at most half full. A slot holds a word's key with its id in the low bits.
        self._slots = np.zeros(2 << len(words).bit_length(), np.int64)
        ids = np.arange(1, len(words))
        _look_up(self._slots, spell(words[1:]).found, ids, ids.copy(), True)

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: list[str]) -> Codes:
        """Codes with all that spelling gives. Any oversize word in the list is cut short."""
        codes = np.empty(len(words), np.int64)
        words[:] = self.fill(words, np.zeros(len(words), np.int64), codes)[0]
        return codes

    def fill(self, words: list[str], bits: Codes, codes: Codes) -> tuple[list[str], int]:
        """Writes the words' codes, with `bits` added, at the end of `codes`.

        Returns:
            The same list, or a copy with the oversize words cut short; and how many are unknown.
        """
        found = spell(words).found
        while (unknown := _look_up(self._slots, found, bits, codes, False)) < 0:
            words = list(map(bounded, words))
            found = spell(words).found
            found[CODE] &= ~OVERSIZE
        return words, unknown

    def arrays(self) -> dict[str, Array]:
        return {"words": from_lines(self.words), "rarity": self.rarity}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabulary":
        words = take_lines(arrays, "words")
        require(len(words) <= WORD + 1, "the vocabulary is too large")
        return cls(words, take(arrays, "rarity", np.uint8, len(words)))


@kernel
def _look_up(slots: Array, found: Array, bits: Codes, codes: Codes, enter: bool) -> int:
    """Counts the unknown words, or stops with -1 at an oversize one. If `enter`, bits are ids."""
    unknown, last, first = 0, len(slots) - 1, len(codes) - len(bits)
    for at in range(len(bits)):
        if found[CODE, at] & OVERSIZE and not enter:
            return -1
        key = found[KEY, at] & ~WORD
        slot = (key >> 32) & last
        while slots[slot] and slots[slot] & ~WORD != key:
            slot = (slot + 1) & last
        if enter:
            slots[slot] = slots[slot] or key | bits[at]
        codes[first + at] = found[CODE, at] | bits[at] | slots[slot] & WORD
        unknown += slots[slot] & WORD == 0
    return unknown
