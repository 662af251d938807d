"""Measures the spans around each candidate, as a spec in the model file says.

A *feature* is one number about one or two spans between anchors. Since the spec is data, a model
keeps its own features whatever later trainers choose.
"""

import math
from enum import IntEnum

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.model.features.cohesion import (
    WANTED,
    cache_gain,
    cosine,
    link_stems,
    running_sums,
    shared_weight,
)
from stream_seg.model.head import Positions, Scores
from stream_seg.text.codes import LONGEST_PAUSE, PAUSE_SHIFT, WORD, Codes


class Anchor(IntEnum):
    """An anchor's row is (kind, nearest offset, furthest offset, value)."""

    FIXED = 0
    FLAG = 1  # the first word with flag bit `value`
    PAUSE = 2  # the first word after a pause of `value` steps
    EARLY = 3  # the first word whose early q is over `value` per cent


@kernel
def find_anchors(anchors: Array, positions: Positions, codes: Codes, early: Scores) -> Array:
    """A row of places for each anchor. A search that finds nothing ends at its furthest offset."""
    places = np.empty((len(anchors), len(positions)), np.int64)
    for anchor in range(len(anchors)):
        kind, nearest, furthest, value = (
            anchors[anchor, 0],
            anchors[anchor, 1],
            anchors[anchor, 2],
            anchors[anchor, 3],
        )
        step = 1 if nearest > 0 else -1
        # Candidates are taken against the search, so that each stops where the last one began.
        began = found = step << 40
        for turn in range(len(positions)):
            row = turn if step < 0 else len(positions) - 1 - turn
            limit = min(max(positions[row] + furthest, 0), len(codes))
            if kind != Anchor.FIXED.value:
                at = positions[row] + nearest
                stop = step * min(step * limit, step * began)
                began = at
                while step * at < step * stop:
                    index = np.uint64(at)  # unsigned, so that it is not checked for being negative
                    if kind == Anchor.FLAG.value:
                        matches = (codes[index] >> value) & 1 != 0
                    elif kind == Anchor.PAUSE.value:
                        matches = (codes[index] >> PAUSE_SHIFT) & LONGEST_PAUSE >= value
                    else:
                        matches = early[index] * 100 > value
                    if matches:
                        found = at
                        break
                    at += step
                limit = step * min(step * limit, step * found)
            places[anchor, row] = limit
    return places


TRAIT_STEPS = 32  # to a unit of a word's trait


class FeatureKind(IntEnum):
    """A feature's row is (kind, value, anchor a, anchor b, anchor c, anchor d)."""

    LENGTH = 0
    FLAG_SHARE = 1  # of words with flag bit `value`
    LONGEST_PAUSE = 2
    TRAIT = 3  # the mean of row `value` of the traits
    TOPICALITY = 4
    EARLY_SUM = 5
    EARLY_BEST = 6
    COSINE = 7
    SHARED = 8
    CACHE = 9
    GIVEN = 10  # column `value` of the scores that were passed in
    DIFFERENCE = 11  # of earlier features a and b; its size alone if `value` is 1


@kernel
def _of_span(kind: int, a: int, b: int, codes: Codes, topicality: Scores, early: Scores) -> float:
    # Unsigned, so that no index is checked for being negative.
    span, longest, total = range(np.uint64(a), np.uint64(b)), 0, 0.0
    if kind == FeatureKind.LONGEST_PAUSE.value:
        for at in span:
            longest = max(longest, (codes[at] >> PAUSE_SHIFT) & LONGEST_PAUSE)
        return math.log(1 + longest)
    if kind == FeatureKind.EARLY_BEST.value:
        for at in span:
            total = early[at] if early[at] > total else total
        return math.log((total + 0.002) / (1.002 - total))
    for at in span:
        total += topicality[at] if kind == FeatureKind.TOPICALITY.value else early[at]
    return total / max(b - a, 1) if kind == FeatureKind.TOPICALITY.value else math.sqrt(total)


# A *plan* has the spec's features sorted by kind and value, each with three more numbers: its
# column in the result, and the offsets between which running totals are to be made for it and
# for the features of the same flag or trait that follow. Two rows before them give such offsets
# for the sums of vectors and the links between stems.
COLUMN, BACK, AHEAD = range(6, 9)
SUMS, LINKS, FIRST_FEATURE = range(3)
IS_SUMMED = 4  # one more number for each anchor: 1 if a cosine reads it


@kernel
def compute_features(
    anchors: Array,
    plan: Array,
    positions: Positions,
    codes: Codes,
    topicality: Scores,
    early: Scores,
    rarity: Array,
    traits: Array,
    vectors: Array,
    first_vector: int,
    vector_rows: Array,
    given: Array,
    out: Array,
) -> None:
    """Fills a row of `out` for each candidate. `vector_rows` picks rows as word ids would."""
    places = find_anchors(anchors, positions, codes, early)
    rows, (low, high) = len(positions), _stretch(plan, SUMS, positions, codes)
    sum_at = np.empty(high + 1, np.int64)
    for at in range(low, high):
        sum_at[at] = 0
    for anchor in range(len(anchors)):
        for row in range(rows * anchors[anchor, IS_SUMMED]):
            sum_at[places[anchor, row]] = WANTED
    sums = running_sums(vectors, first_vector, vector_rows, low, sum_at)
    low, high = _stretch(plan, LINKS, positions, codes)
    links, link_at = link_stems(codes, rarity, low, high)
    totals = np.empty(len(codes) + 1, np.int64)
    # A feature at a time, so that the processor can predict its branches.
    for step in range(FIRST_FEATURE, len(plan)):
        kind, value, column = plan[step, 0], plan[step, 1], np.uint64(plan[step, COLUMN])
        is_trait = kind == FeatureKind.TRAIT.value
        if plan[step, BACK] < plan[step, AHEAD]:
            low, high = _stretch(plan, step, positions, codes)
            totals[low] = total = 0
            for at in range(np.uint64(low), np.uint64(high)):
                if is_trait:
                    total += traits[np.uint64(value), np.uint64(codes[at] & WORD)]
                else:
                    total += (codes[at] >> value) & 1
                totals[at + np.uint64(1)] = total
        if is_trait or kind == FeatureKind.FLAG_SHARE.value:
            first, last = plan[step, 2], plan[step, 3]
            for row in range(rows):
                a = places[first, row]
                b = max(a, places[last, row])
                mean = (totals[np.uint64(b)] - totals[np.uint64(a)]) / max(b - a, 1)
                out[row, column] = mean / TRAIT_STEPS if is_trait else math.sqrt(mean)
            continue
        for row in range(rows):
            if kind == FeatureKind.GIVEN.value:
                result = given[row, value]
            elif kind == FeatureKind.DIFFERENCE.value:
                result = out[row, plan[step, 2]] - out[row, plan[step, 3]]
                result = abs(result) if value else result
            else:
                a, c = places[plan[step, 2], row], places[plan[step, 4], row]
                b, d = max(a, places[plan[step, 3], row]), max(c, places[plan[step, 5], row])
                if kind == FeatureKind.LENGTH.value:
                    result = math.log(max(b - a, 1))
                elif kind == FeatureKind.COSINE.value:
                    result = cosine(sums, sum_at[a], sum_at[b], sum_at[c], sum_at[d])
                elif kind == FeatureKind.SHARED.value:
                    share = shared_weight(links, link_at[a], link_at[b], link_at[c], link_at[d])
                    result = math.sqrt(share)
                elif kind == FeatureKind.CACHE.value:
                    gain = cache_gain(links, link_at[a], link_at[b], link_at[c], link_at[d], b - a)
                    result = math.sqrt(gain / max(d - c, 1))
                else:
                    result = _of_span(kind, a, b, codes, topicality, early)
            out[row, column] = result


@kernel
def _stretch(plan: Array, row: int, positions: Positions, codes: Codes) -> tuple[int, int]:
    """The words that a row of the plan needs prepared."""
    if plan[row, BACK] == plan[row, AHEAD]:
        return 0, 0
    low, high = positions[0] + plan[row, BACK], positions[-1] + plan[row, AHEAD]
    return max(low, 0), min(high, len(codes))
