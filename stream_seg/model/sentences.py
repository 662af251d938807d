"""The `neural` preset's extra features, from a vector for each sentence."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from stream_seg.model.arrays import Array, Arrays, from_lines, nest, part, require, take, take_lines
from stream_seg.model.encoder import load_encoder
from stream_seg.model.features.cohesion import LARGEST_COMPONENT, VectorTable
from stream_seg.model.features.spec import FeatureSpec
from stream_seg.model.head import Context, Positions
from stream_seg.model.statistics import WordStatistics
from stream_seg.text.codes import CANDIDATE
from stream_seg.text.spelling import plain_forms
from stream_seg.text.words import join_words

LONGEST_SENTENCE = 60
VECTOR_SCALE = 300
NEIGHBOURS = 2  # sentences on each side that the probes read
PROBE_STEPS = 1 << 16
CACHED_SENTENCES = 1 << 18  # thousands of channels' windows, or a training set, in 200 MB at most

Embed: TypeAlias = Callable[[str], Array]

_NO_TRAITS = np.zeros((0, 0), np.int8)


@functools.cache
def embedder(encoder: str) -> Embed:
    """Text to a vector of small integers. Windows overlap, so recent sentences are kept."""
    loaded = load_encoder(encoder)

    @functools.lru_cache(CACHED_SENTENCES)
    def embed(text: str) -> Array:
        scaled: Array = (loaded.embed([text])[0] * VECTOR_SCALE).round()
        return scaled.clip(-LARGEST_COMPONENT, LARGEST_COMPONENT).astype(np.int8)

    return embed


def embed_sentences(context: Context, low: int, high: int, embed: Embed) -> tuple[Array, Array]:
    """Where each sentence that ends in (low, high] ends, and their vectors after a row of zeros."""
    first = max(low - LONGEST_SENTENCE, 0)
    cuts = np.flatnonzero(context.codes[first + 1 : high + 1] & CANDIDATE) + first + 1
    edges = [first, *cuts.tolist(), *([len(context.codes)] if high >= len(context.codes) else [])]
    ends = [end for end in edges[1:] if end > low]
    # Without case or punctuation, every feed looks the same to the encoder.
    plain = plain_forms(context.words[first : edges[-1]])
    vectors = [np.zeros_like(embed(""))]
    for start, end in zip(edges[-len(ends) - 1 :], ends, strict=False):
        words = plain[max(start, end - LONGEST_SENTENCE) - first : end - first]
        vectors.append(embed(join_words(words)))
    return np.array(ends, np.int64), np.array(vectors)


def neighbours(ends: Array, positions: Positions, back: int, ahead: int) -> Array:
    """For each position, the vector rows of the sentences around it; 0 for one out of sight."""
    index = np.searchsorted(ends, positions, "right")[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS)
    offset = ends[index.clip(0, len(ends) - 1)] - positions[:, None]
    seen = (index >= 0) & (index < len(ends)) & (offset > -back) & (offset <= ahead)
    return np.where(seen, index + 1, 0)


def sentence_reach(
    spec: FeatureSpec, statistics: WordStatistics, lookahead: int
) -> tuple[int, int]:
    """How many words before and after a candidate a sentence may end, to be read."""
    return -int(spec.anchors[:, 2].min()), lookahead - statistics.candidate_lag - 1


@dataclass(frozen=True)
class SentenceFeatures:
    """A sentence's vector stands at its last word. Probes are linear in the nearest vectors."""

    encoder: str
    spec: FeatureSpec
    probes: Array

    def compute(
        self, context: Context, positions: Positions, statistics: WordStatistics, lookahead: int
    ) -> Array:
        back, ahead = sentence_reach(self.spec, statistics, lookahead)
        low, high = max(int(positions[0]) - back, 0), int(positions[-1]) + ahead
        ends, vectors = embed_sentences(context, low, high, embedder(self.encoder))
        rows = np.zeros(len(context.codes), np.int64)
        rows[ends - 1] = np.arange(1, len(vectors))
        around = vectors[neighbours(ends, positions, back, ahead)].reshape(len(positions), -1)
        # Whole numbers, so the sums are exact in any order.
        probed = (around.astype(np.float64) @ self.probes / PROBE_STEPS).astype(np.float32)
        return self.spec.compute(
            context, positions, statistics, _NO_TRAITS, probed, (VectorTable(vectors, 1), rows)
        )

    def arrays(self) -> dict[str, Array]:
        own = {"encoder": from_lines([self.encoder]), "probes": self.probes}
        return own | nest("plan", self.spec.arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "SentenceFeatures":
        encoder = take_lines(arrays, "encoder")[0]
        probes = take(arrays, "probes", np.int16, None, None)
        width = 2 * NEIGHBOURS * len(embedder(encoder)(""))
        require(len(probes) == width, f"it was trained with another encoder than '{encoder}'")
        return cls(
            encoder, FeatureSpec.from_arrays(part(arrays, "plan"), 0, probes.shape[1]), probes
        )
