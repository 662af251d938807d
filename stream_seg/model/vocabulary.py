"""Turns words into codes."""

from collections.abc import Sequence

import numpy as np

from stream_seg.model.arrays import Array, Arrays, from_lines, require, take, take_lines
from stream_seg.text.codes import OVERSIZE, WORD, Codes
from stream_seg.text.spelling import fill_codes, id_table
from stream_seg.text.words import bounded

UNKNOWN = "<unknown>"
RARITY_STEPS = 8  # to a nat


class Vocabulary:
    """Words by falling frequency; id 0 stands for all others. `rarity` is -log P(word)."""

    def __init__(self, words: Sequence[str], rarity: Array) -> None:
        self.words = words
        self.rarity = rarity
        self._ids = id_table(words[1:])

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
        if (unknown := fill_codes(words, self._ids, bits, codes)) < 0:
            own, words = codes[-len(words) :], words.copy()
            (places,) = (own & OVERSIZE).nonzero()
            for at in places.tolist():
                words[at] = bounded(words[at])
            cut = bits[places]
            fill_codes([words[at] for at in places.tolist()], self._ids, cut, cut)
            own[places] = cut
            unknown = int(np.count_nonzero(own & WORD == 0))
        return words, unknown

    def arrays(self) -> dict[str, Array]:
        return {"words": from_lines(self.words), "rarity": self.rarity}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabulary":
        words = take_lines(arrays, "words")
        require(len(words) <= WORD + 1, "the vocabulary is too large")
        return cls(words, take(arrays, "rarity", np.uint8, len(words)))
