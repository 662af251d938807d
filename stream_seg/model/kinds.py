"""Tells stories from teasers and advert breaks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias, get_args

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
_PLACES = range(9)  # at which a story's phrases are read, in eighths of its length

# The start and the end of each of some stories, in order. They may not be empty or overlap, but the
# first start may be negative.
Spans: TypeAlias = Sequence[tuple[int, int]]


def story_features(spec: FeatureSpec, lexicon: Lexicon, context: Context, spans: Spans) -> Array:
    """A row for each story. The spec is centred on its end, and finds its start as an early alert.

    The given columns are the phrase scores at the start, at the end and on average inside, and
    then the log of the story's whole length.
    """
    alerts, inside, lengths = np.zeros(len(context.codes), np.float32), [], []
    for start, end in spans:
        first = max(start, end - LONGEST_READ, 0)
        alerts[first] = 1
        inside += [first + (end - first) * eighths // 8 for eighths in _PLACES]
        lengths.append(math.log(max(end - start, 1)))
    places = np.array(inside)
    scores = lexicon.scores(context.codes, places, SHORTEST_LOOKAHEAD)
    given = np.empty((len(spans), 3 * scores.shape[1] + 1), np.float32)
    given[:, -1] = lengths
    _summarise(scores, given)
    marked = Context(context.words, context.codes, context.topicality, alerts)
    ends = places[len(_PLACES) - 1 :: len(_PLACES)].copy()
    return spec.compute(marked, ends, lexicon.statistics, lexicon.traits, given)


@kernel
def _summarise(scores: Array, given: Array) -> None:
    """For each story: its first row of scores, its last, and the mean of those between."""
    rows, width = len(scores) // len(given), scores.shape[1]
    for story in range(len(given)):
        first, last = story * rows, story * rows + rows - 1
        for column in range(width):
            inside = np.float32(0)
            for row in range(first + 1, last):
                inside += scores[row, column]
            given[story, column] = scores[first, column]
            given[story, width + column] = scores[last, column]
            given[story, 2 * width + column] = inside / np.float32(rows - 2)


@dataclass(frozen=True)
class KindClassifier:
    lexicon: Lexicon
    spec: FeatureSpec
    networks: dict[Kind, Network]  # each gives the probability of one kind other than "story"

    def classify(self, context: Context, spans: Spans) -> list[tuple[Kind, float]]:
        """The likeliest kind of each story, and its probability."""
        features = story_features(self.spec, self.lexicon, context, spans)
        columns = [network.predict(features).tolist() for network in self.networks.values()]
        kinds: list[Kind] = [*self.networks, "story"]
        found = []
        for _, *chances in zip(spans, *columns, strict=True):
            chances.append(story := 1 - sum(chances))
            best = max(chances)
            # Each kind has a network of its own, so together they may claim more than 1.
            found.append((kinds[chances.index(best)], best / max(1 - story, 1)))
        return found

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
