"""How alike two spans of a stream are, by their words' vectors and by the words they share.

Sums are kept in integers, so a result does not depend on where the context starts.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.model.vocabulary import RARITY_STEPS
from stream_seg.text.codes import STEM_SHIFT, STEM_SLOTS, WORD, Codes

# Running sums wrap around in 16 bits. Their differences are exact for spans of up to 520 words.
LARGEST_COMPONENT = 63
WANTED = 3  # as a mask, it rounds a count up to a whole group of four
_FEW_WORDS = 100  # the commonest, which may have no vectors
COMMON = 6 * RARITY_STEPS  # commoner words say nothing of the topic
CACHE_SHARE = 0.1
_ONE_IN = np.exp((np.arange(256) + COMMON) / RARITY_STEPS)  # 1/P of a word, by its weight

# The rows of `link_stems`. Uses are of the same stem, and -1 or NEVER if there is none.
PLACE, STEM, WEIGHT_BEFORE, LAST_USE, NEXT_USE = range(5)
NEVER = 1 << 30


class VectorTable(NamedTuple):
    """A vector to a row. The rows before `first` hold zeros, and there is at least one such."""

    rows: Array
    first: int

    @classmethod
    def of(cls, vectors: Array) -> "VectorTable":
        """Row 0 stands for no vector, whatever it holds."""
        if vectors[0].any():
            vectors = np.vstack([np.zeros_like(vectors[:1]), vectors[1:]])
        return cls(vectors, max(int(vectors[:_FEW_WORDS].any(axis=1).argmax()), 1))


@kernel
def running_sums(vectors: Array, first: int, rows: Array, low: int, index: Array) -> Array:
    """Makes sums[index[i]] add up the vectors of words low to i - 1, where index[i] is WANTED.

    Vectors are added four at a time, with zeros to fill the group before a wanted sum.
    """
    picked, count = np.empty(4 * (len(index) - low), np.uint16), 0
    for slot in range(len(picked)):
        picked[slot] = 0
    for at in range(np.uint64(low), np.uint64(len(index) - 1)):
        count = (count + index[at]) & ~index[at]
        index[at] = count >> 2
        picked[count] = row = rows[at] & WORD
        count += row >= first
    index[-1] = groups = (count + 3) >> 2
    sums = np.empty((groups + 1, vectors.shape[1]), np.int16)
    for axis in range(vectors.shape[1]):
        sums[0, axis] = 0
    for group in range(groups):
        slot = 4 * group
        a, b, c, d = picked[slot], picked[slot + 1], picked[slot + 2], picked[slot + 3]
        for axis in range(vectors.shape[1]):
            pair = np.int8(vectors[a, axis] + vectors[b, axis])
            other = np.int8(vectors[c, axis] + vectors[d, axis])
            sums[group + 1, axis] = sums[group, axis] + pair + other
    return sums


@kernel
def cosine(sums: Array, a: int, b: int, c: int, d: int) -> float:
    both = first = second = np.int64(0)
    for axis in range(sums.shape[1]):
        x = np.int64(np.int16(sums[b, axis] - sums[a, axis]))
        y = np.int64(np.int16(sums[d, axis] - sums[c, axis]))
        both += x * y
        first += x * x
        second += y * y
    return both / math.sqrt((first + 1.0) * (second + 1.0))


@kernel
def link_stems(codes: Codes, rarity: Array, low: int, high: int) -> tuple[Array, Array]:
    """A column for each topical word, and for each place the number of those before it."""
    links, index = np.empty((5, high - low + 1), np.int32), np.empty(high + 1, np.int64)
    # Left uncleared: an entry counts only if the word that it points to bears it out.
    last_use = np.empty(STEM_SLOTS, np.uint16)
    count = total = 0
    for at in range(low, high):
        index[at], weight = count, np.int64(rarity[codes[at] & WORD]) - COMMON
        links[PLACE, count], links[WEIGHT_BEFORE, count] = at, total
        links[STEM, count] = (codes[at] >> STEM_SHIFT) & (STEM_SLOTS - 1)
        count += 1 if weight > 0 else 0
        total += weight if weight > 0 else 0  # type: ignore[assignment]
    index[high], links[WEIGHT_BEFORE, count] = count, total
    for word in range(count):
        stem = np.uint64(links[STEM, word])
        last = word - ((word - last_use[stem]) & 0xFFFF)
        linked = 0 <= last < word and links[STEM, last] == links[STEM, word]
        links[LAST_USE, word], links[NEXT_USE, word] = last if linked else -1, NEVER
        if linked:
            links[NEXT_USE, last] = word
        last_use[stem] = word
    return links, index


@kernel
def shared_weight(links: Array, a: int, b: int, c: int, d: int) -> float:
    """The share of span c-d, by weight, that is also in span a-b. Both count topical words."""
    shared = 0
    for word in range(np.uint32(c), np.uint32(d)):
        if a <= c:
            other = links[LAST_USE, word]
            while other >= b:
                other = links[LAST_USE, np.uint32(other)]
        else:
            other = links[NEXT_USE, word]
            while other < a:
                other = links[NEXT_USE, np.uint32(other)]
        weight = links[WEIGHT_BEFORE, word + np.uint32(1)] - links[WEIGHT_BEFORE, word]
        shared += weight * ((a <= other) & (other < b))
    return shared / float(RARITY_STEPS + links[WEIGHT_BEFORE, d] - links[WEIGHT_BEFORE, c])


@kernel
def cache_gain(links: Array, a: int, b: int, c: int, d: int, cached_words: int) -> float:
    """The gain in log likelihood of span c-d from a cache of the earlier span a-b."""
    gain, product, share = 0.0, 1.0, CACHE_SHARE / max(cached_words, 1)
    for word in range(np.uint32(c), np.uint32(d)):
        other, uses = links[LAST_USE, word], 0
        if other < a:
            continue
        while other >= a:
            uses += other < b
            other = links[LAST_USE, np.uint32(other)]
        weight = links[WEIGHT_BEFORE, word + np.uint32(1)] - links[WEIGHT_BEFORE, word]
        product *= 1 + share * uses * _ONE_IN[np.uint64(weight)]
        if product > 1e200:
            gain, product = gain + math.log(product), 1.0
    return gain + math.log(product)
