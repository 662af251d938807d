"""A small convolutional network that reads a story's opening, ignoring letter case.

It judges each word, and then each run of words from a few likely first words. It works in integers,
so that every machine gives the same title. Its weights are in `bundled/titles.safetensors`, which
`python -m stream_seg_trainer.models.titles` rebuilds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_seg.jit import kernel, short_kernel
from stream_seg.model.arrays import Array, Arrays, take_lines
from stream_seg.model.vocabulary import Vocabulary
from stream_seg.presets import BUNDLED
from stream_seg.text.codes import (
    AFTER_STOP,
    FULL_STOP,
    SPEAKER,
    STEM_SHIFT,
    STEM_SLOTS,
    WORD,
    Codes,
)

WEIGHTS = BUNDLED / "titles.safetensors"
TITLE_WORDS = 200  # how many of a story's first words are read
LONGEST_RUN = 12
LONGEST_TOPIC = 5
KEYWORDS = 5
STEM = (STEM_SLOTS - 1) << STEM_SHIFT

# The inputs other than the word itself share one table, in which these are their first rows.
# PUNCTUATION: 8 rows, by full stop, question mark and comma.
# KEYNESS: 6 ranks among the keywords (0 for none) by 4 counts of uses.
# PLACE: 25 stretches of 8 words, by 3 lengths of text.
# SENTENCE: the sentence's number up to 5, or 6 if the text has no full stop.
PUNCTUATION, KEYNESS, PLACE, SENTENCE, CONTEXT_ROWS = 0, 8, 32, 107, 114
_SLOTS = 4096  # in which uses of stems are counted

WIDTH = 32  # of every layer
NEAR, FAR = 5, 3  # words that the first and the second convolution read
INSIDE_SCALE = 4  # divides the sum of a run's states
ONE, WEIGHT_BITS = 256, 10  # the fixed points of activations and of weights
_LARGEST = 32 * ONE
_STEPS, _LENGTHS = np.arange(LONGEST_RUN), ONE * np.eye(LONGEST_RUN, WIDTH, dtype=np.int16)


class WordScores(NamedTuple):
    """Log odds for each word."""

    in_title: Array  # that the publisher's title has it
    capital: Array  # that it has a capital letter in the middle of a sentence
    starts_sentence: Array
    starts_run: Array  # that a run which can stand alone starts with it
    starts_topic: Array  # that it starts a name or a compound noun, article included
    ends_topic: Array


def encode(
    vocabulary: Vocabulary, words: list[str], keywords: Sequence[str]
) -> tuple[Codes, Array]:
    """The words' codes, and for each word its four rows of the context table.

    A word before a change of speaker gets a full stop.
    """
    codes = vocabulary.encode(words + " ".join(keywords).split()[:KEYWORDS])
    rows = np.empty((4, len(words)), np.int64)
    _fill_rows(codes, np.zeros(_SLOTS, np.uint8), rows)
    return codes[: len(words)], rows


@short_kernel
def _fill_rows(codes: Codes, uses: Array, rows: Array) -> None:
    """`codes` has the words and then the keywords."""
    count, sentence = rows.shape[1], 6
    for at in range(count):
        if at + 1 < count and codes[at + 1] & (SPEAKER | AFTER_STOP):
            codes[at] |= FULL_STOP
        if codes[at] & FULL_STOP:
            sentence = 0
        uses[(codes[at] >> STEM_SHIFT) % _SLOTS] += 1
    for at in range(count):
        rank, used = 0, uses[(codes[at] >> STEM_SHIFT) % _SLOTS]
        for keyword in range(count, len(codes)):
            if (codes[at] ^ codes[keyword]) & STEM == 0:
                rank = keyword - count + 1
        rows[0, at] = PUNCTUATION + (codes[at] // FULL_STOP) % 8
        rows[1, at] = KEYNESS + 4 * rank + (used if used < 4 else 4) - 1
        rows[2, at] = PLACE + at // 8 + 25 * (count // 100)
        rows[3, at] = SENTENCE + sentence
        if codes[at] & FULL_STOP and sentence < 5:
            sentence += 1


class TitleNetwork:
    def __init__(self, arrays: Arrays) -> None:
        # Each word is spelt as it usually is when it has a capital: "Paris", "NATO", "iPhone".
        self.spellings = take_lines(arrays, "words")
        self.vocabulary = Vocabulary(self.spellings, np.zeros(0, np.uint8))
        self._embedding, self._scale = arrays["embedding"], arrays["scale"]
        self._context = arrays["context"]
        self._layers = {
            name: (arrays[f"{name}.weight"], arrays[f"{name}.bias"])
            for name in ("near", "far", "word", "span", "mix", "run")
        }

    def read(self, codes: Codes, rows: Array) -> tuple[Array, WordScores]:
        """Each word's hidden state, followed by empty ones, and its scores."""
        count = len(codes)
        # Rows of zeros stand for the words before and after the text.
        inputs, near, states = np.zeros((3, count + LONGEST_RUN, WIDTH), np.int16)
        own = self._embedding.take(codes & WORD, 0) * self._scale
        inputs[NEAR // 2 :][:count] = own + self._context.take(rows, 0).sum(0, np.int16)
        self._apply("near", inputs, near[FAR // 2 :][:count])
        self._apply("far", near, states[:count])
        states[:-1] += near[FAR // 2 :]
        scores = self._log_odds("word", states, count).T.copy()
        return states, WordScores(*scores[: len(WordScores._fields)])

    def judge_runs(self, states: Array, firsts: Array) -> Array:
        """Log odds, against being neither, of being a clause and of being a noun phrase.

        There are LONGEST_RUN rows for each first word, by rising length.
        """
        # A run is its first state, the sum of its states, its last state, and its length.
        lasts = states.take(firsts[:, None] + _STEPS, 0)
        parts = np.empty((len(firsts), LONGEST_RUN, 4, WIDTH), np.int16)
        parts[:, :, 0], parts[:, :, 1] = lasts[:, :1], lasts.cumsum(1, np.int32) // INSIDE_SCALE
        parts[:, :, 2], parts[:, :, 3] = lasts, _LENGTHS
        runs = parts.reshape(-1, 4 * WIDTH)
        hidden, mixed = np.empty((2, len(runs), WIDTH), np.int16)
        self._apply("span", runs, hidden)
        self._apply("mix", hidden, mixed)
        return self._log_odds("run", mixed, len(runs))

    def _apply(self, layer: str, inputs: Array, outputs: Array, least: int = 0) -> None:
        _dense(inputs.ravel(), inputs.shape[1], *self._layers[layer], least, outputs)

    def _log_odds(self, layer: str, inputs: Array, count: int) -> Array:
        outputs = np.empty((count, len(self._layers[layer][1])), np.int16)
        self._apply(layer, inputs, outputs, -_LARGEST)
        return outputs / ONE


@kernel
def _dense(
    inputs: Array, step: int, weight: Array, bias: Array, least: int, outputs: Array
) -> None:
    """Output row i reads `inputs` from i * step. If the rows overlap, this is a convolution.

    Sums kept in 32 bits, four at once, compile to the processor's 16-bit multiply-and-add.
    """
    for row in range(len(outputs)):
        window = inputs[row * step :]
        for first in range(0, len(weight), 4):
            wa, wb, wc, wd = weight[first], weight[first + 1], weight[first + 2], weight[first + 3]
            a = b = c = d = np.int32(0)
            for k in range(len(wa)):
                a, b = np.int32(a + window[k] * wa[k]), np.int32(b + window[k] * wb[k])
                c, d = np.int32(c + window[k] * wc[k]), np.int32(d + window[k] * wd[k])
            for unit, total in enumerate((a, b, c, d)):
                value = (total + bias[first + unit]) >> WEIGHT_BITS
                outputs[row, first + unit] = min(max(value, least), _LARGEST)
