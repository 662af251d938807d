"""Tells stories from teasers and advert breaks."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np

from stream_seg.events import Kind
from stream_seg.jit import kernel
from stream_seg.model.arrays import Array, Arrays, nest, part
from stream_seg.model.features.spec import FeatureSpec
from stream_seg.model.head import Context
from stream_seg.model.live import Lexicon
from stream_seg.model.network import Network
from stream_seg.presets import SHORTEST_LOOKAHEAD

KINDS: tuple[Kind, ...] = get_args(Kind)
LONGEST_READ = 500  # of a longer story, only the end is read


def story_features(
    spec: FeatureSpec, lexicon: Lexicon, context: Context, start: int, end: int
) -> Array:
    """The spec is centred on the story's end, and finds its start as the one early alert.

    Its given columns are the phrase scores at the start, at the end and on average inside, and
    then the log of the story's whole length.
    """
    first = max(start, end - LONGEST_READ, 0)
    places = np.array([first + (end - first) * eighths // 8 for eighths in range(9)])
    scores = lexicon.scores(context.codes, places, SHORTEST_LOOKAHEAD)
    given = np.empty((1, 3 * scores.shape[1] + 1), np.float32)
    _summarise(scores, math.log(max(end - start, 1)), given)
    alerts = np.zeros(len(context.codes), np.float32)
    alerts[first] = 1
    marked = Context(context.words, context.codes, context.topicality, alerts)
    return spec.compute(marked, places[-1:], lexicon.statistics, lexicon.traits, given)


@kernel
def _summarise(scores: Array, log_length: float, given: Array) -> None:
    """The first row of scores, the last, the mean of those between, and the length."""
    rows, width = scores.shape
    for column in range(width):
        inside = np.float32(0)
        for row in range(1, rows - 1):
            inside += scores[row, column]
        given[0, column], given[0, width + column] = scores[0, column], scores[rows - 1, column]
        given[0, 2 * width + column] = inside / np.float32(rows - 2)
    given[0, 3 * width] = log_length


@dataclass(frozen=True)
class KindClassifier:
    lexicon: Lexicon
    spec: FeatureSpec
    networks: dict[Kind, Network]  # each gives the probability of one kind other than "story"

    def classify(self, context: Context, start: int, end: int) -> tuple[Kind, float]:
        """The likeliest kind of a story, and its probability. `start` may be negative."""
        features = story_features(self.spec, self.lexicon, context, start, end)
        chances = {kind: own.predict(features).item() for kind, own in self.networks.items()}
        chances["story"] = 1 - sum(chances.values())
        best = max(chances, key=chances.__getitem__)
        # Each kind has a network of its own, so together they may claim more than 1.
        return best, chances[best] / max(1 - chances["story"], 1)

    def arrays(self) -> dict[str, Array]:
        arrays = nest("plan", self.spec.arrays())
        for kind, network in self.networks.items():
            arrays |= nest(kind, network.arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, lexicon: Lexicon) -> "KindClassifier":
        spec = FeatureSpec.from_arrays(
            part(arrays, "plan"), len(lexicon.traits), 3 * len(lexicon.score_names) + 1
        )
        trained = [kind for kind in KINDS if part(arrays, kind)]
        size = len(spec.names)
        return cls(lexicon, spec, {k: Network.from_arrays(part(arrays, k), size) for k in trained})
